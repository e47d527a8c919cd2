/** As `Promise.all`, but nothing is still running when it rejects, so an undo can follow. */
export async function together<const Works extends readonly Promise<unknown>[]>(works: Works) {
  await Promise.allSettled(works);
  return Promise.all(works);
}
