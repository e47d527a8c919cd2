/** Runs `work` one at a time. Each caller gets the result of a run that began after its call. */
export function singleFlight<Result>(work: () => Promise<Result>): () => Promise<Result> {
  let last: Promise<unknown> = Promise.resolve();
  let next: Promise<Result> | undefined;
  return () => {
    if (!next) {
      next = last.then(() => {
        next = undefined;
        return work();
      });
      last = next.catch(() => {});
    }
    return next;
  };
}
