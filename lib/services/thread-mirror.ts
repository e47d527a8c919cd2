import type { Thread, ThreadKey } from "../model/thread.ts";
import type { Link } from "./link.ts";

type Threads = Map<string, Thread>;

/**
 * An actor's copy of the thread records, which it reads far more often than they change. The store announces a
 * write before it answers the writer, so the copy is never behind. A controller answers only for its `own`.
 */
export function threadMirror(link: Link, own: ThreadKey | null) {
  const kept = new Map<string, Promise<Threads>>();
  let listens = false;

  function listen(): void {
    listens = true;
    link.on("repos.changed", () => kept.clear());
    link.on("actor.stopped", () => kept.clear(), "store");
    link.on(
      "threads.written",
      async ({ repoId, written }) => {
        const threads = await kept.get(repoId);
        for (const [id, thread] of written) {
          if (thread) threads?.set(id, thread);
          else threads?.delete(id);
        }
      },
      own?.id,
    );
  }

  async function load(repoId: string): Promise<Threads> {
    const read = (name: string, ...args: string[]) => link.call("store", "transact", [repoId, name, args]);
    const found = (own ? [await read("findThread", own.id)] : await read("threads")) as (Thread | null)[];
    return new Map(found.flatMap((thread) => (thread ? [[thread.id, thread]] : [])));
  }

  function threadsOf(repoId: string): Promise<Threads> {
    if (!listens) listen();
    const known = kept.get(repoId);
    if (known) return known;
    const loading = load(repoId);
    kept.set(repoId, loading);
    // A failure is not kept, so that a mended database is seen at once.
    loading.catch(() => kept.delete(repoId));
    return loading;
  }

  return async function transact(repoId: string, name: string, args: unknown[]): Promise<unknown> {
    if (name === "threads" && !own) return [...(await threadsOf(repoId)).values()];
    const [id] = args as string[];
    const isKept = (name === "thread" || name === "findThread") && id && (!own || id === own.id);
    return (
      (isKept && (await threadsOf(repoId)).get(id)) || link.call("store", "transact", [repoId, name, args])
    );
  };
}
