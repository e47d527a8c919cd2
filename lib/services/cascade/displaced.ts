import { randomUUID } from "node:crypto";
import { repoJj } from "../../adapters/jj/repo-files.ts";
import { diffTree, interdiff } from "../../adapters/jj/trees.ts";
import { readEvolution } from "../../adapters/jj/view.ts";
import type { Assessment } from "../../model/cascade/classify.ts";
import type { Intent } from "../../model/cascade/intent.ts";
import { displacedNote, EMPTY_REPORT } from "../../model/cascade/note.ts";
import type { Repo } from "../../model/repo.ts";
import type { Thread } from "../../model/thread.ts";
import type { World } from "../world.ts";

/**
 * An undo in a thread's own workspace takes edits off its disk at once. It may well be meant, so kiki does not
 * put them back; it says where they are. A workspace that the undo only made stale keeps its edits.
 */
export function displacedEdits(world: World, repo: Repo) {
  const examined = new Set<string>();
  /** For each thread, the operations before an undo that have yet to be accounted for. */
  const suspects = new Map<string, Set<string>>();

  async function lostPaths(before: string, { operation, head, chain }: Assessment): Promise<string[]> {
    const jj = repoJj(world, repo, "watch");
    const changed = await diffTree(jj, operation, before, head.commit);
    if (changed.length === 0) return [];
    const versions = await readEvolution(jj, operation, [head.commit, ...chain]);
    if (versions.some(({ commit }) => commit === before)) return [];
    const own = new Set(await interdiff(jj, operation, before, head.commit));
    return changed.map(({ path }) => path).filter((path) => own.has(path));
  }

  async function report(thread: Thread, undone: string, assessment: Assessment): Promise<void> {
    const before = await world.watcher.headAt(repo.id, undone, thread.workspaceName);
    const paths = before ? await lostPaths(before.commit, assessment) : [];
    if (!before || paths.length === 0) return;
    const { operation, head } = assessment;
    const note = displacedNote(before.commit, paths);
    await world.repoDb(repo.id).saveIntent({
      ...{
        id: randomUUID(),
        threadId: thread.id,
        kind: "EditsDisplaced",
        state: "Materialized",
        note,
        operation,
      },
      ...{
        from: before.commit,
        to: head.commit,
        head: head.commit,
        stale: false,
        waitingFor: null,
        obstacle: null,
      },
      ...{ report: EMPTY_REPORT, conflicted: false, createdAt: new Date().toISOString() },
    });
    const title = `An undo took edits off the disk in ${thread.name}`;
    world.emit("notification", {
      kind: "edits_displaced",
      repoId: repo.id,
      threadId: thread.id,
      title,
      body: `They are in commit ${before.commit}.`,
    });
  }

  return async (
    beforeUndo: string[],
    assessed: Map<Thread, Assessment>,
    intents: Intent[],
  ): Promise<void> => {
    const news = beforeUndo.filter((operation) => !examined.has(operation));
    for (const operation of news) examined.add(operation);
    for (const [thread, assessment] of assessed) {
      const open = new Set([...(suspects.get(thread.id) ?? []), ...news]);
      suspects.delete(thread.id);
      const beingPutBack = intents.some(
        ({ threadId, state }) => threadId === thread.id && state === "Reconciling",
      );
      if (open.size === 0 || beingPutBack) continue;
      if (assessment.incoming.length > 0 || assessment.need.kind === "Untidy") suspects.set(thread.id, open);
      else for (const undone of open) await report(thread, undone, assessment);
    }
  };
}
