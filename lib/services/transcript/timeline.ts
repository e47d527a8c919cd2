import { readOperations } from "../../adapters/jj/op-log.ts";
import { repoJj } from "../../adapters/jj/repo-files.ts";
import { readHead } from "../../adapters/jj/view.ts";
import type { Repo } from "../../model/repo.ts";
import { headOf } from "../../model/repo-view.ts";
import type { Thread } from "../../model/thread.ts";
import type { World } from "../world.ts";

// A live tail needs the first; catching up after the daemon was away may need the others.
const OPERATION_LIMITS = [32, 500, 10_000];
const MOST_KNOWN_HEADS = 1000;

interface PastOperation {
  id: string;
  endMs: number;
}

/** Says which change was a thread's `@` at given times, from jj's op log, so it is right however late it is asked. */
export function timeline(world: World, repo: Repo) {
  const jj = () => repoJj(world, repo, "read");
  const heads = new Map<string, string | null>();
  let known = { newest: "", limit: 0, operations: [] as PastOperation[] };

  function operationsSince(newest: string, sinceMs: number): PastOperation[] {
    for (const limit of OPERATION_LIMITS) {
      if (known.newest !== newest || known.limit < limit) {
        const operations = readOperations(repo.root, newest, limit)
          // A cascade's may leave `@` on a scratch commit until the next one.
          .filter(({ purpose }) => purpose !== "cascade")
          .map(({ id, at }) => ({ id, endMs: Date.parse(at) }));
        known = { newest, limit, operations };
      }
      if (known.operations.some(({ endMs }) => endMs <= sinceMs)) break;
    }
    return known.operations;
  }

  return async function changesAt(thread: Thread, times: (string | null)[]): Promise<(string | null)[]> {
    const createdMs = Date.parse(thread.createdAt);
    const moments = times.map((time) => (time && Date.parse(time) >= createdMs ? Date.parse(time) : null));
    const dated = moments.filter((moment) => moment !== null);
    if (dated.length === 0) return times.map(() => null);

    const view = await world.watcher.view(repo.id);
    const operations = operationsSince(view.operation, Math.min(...dated));
    if (heads.size > MOST_KNOWN_HEADS) heads.clear();
    heads.set(view.operation, headOf(view, thread.workspaceName)?.change ?? null);

    const changes: (string | null)[] = [];
    for (const moment of moments) {
      const id = moment && operations.find(({ endMs }) => endMs <= moment)?.id;
      if (id && !heads.has(id))
        heads.set(id, (await readHead(jj(), id, thread.workspaceName))?.change ?? null);
      changes.push((id && heads.get(id)) || null);
    }
    return changes;
  };
}

export type Timeline = ReturnType<typeof timeline>;
