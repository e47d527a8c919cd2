import {
  ancestors,
  type Commit,
  commitsBetween,
  commitsOfChange,
  headOf,
  type RepoView,
  type Revision,
  ROOT_COMMIT,
  startingPoint,
} from "./repo-view.ts";
import type { Thread } from "./thread.ts";

/** The commits up to `tip`, newest first, less the trunk's and those under `floors` or any version of `bases`. */
export function commitsAbove(
  view: RepoView,
  tip: string,
  bases: (Revision | undefined)[],
  floors: string[] = [],
): Commit[] {
  const versions = bases.flatMap((base) => (base ? commitsOfChange(view, base.change) : []));
  // A base that was moved on top of the tip would hide all of the work.
  const below = versions.filter(({ commit }) => commit === tip || !ancestors(view, commit).has(tip));
  const excluded = [ROOT_COMMIT, ...floors, ...below.map(({ commit }) => commit)];
  return commitsBetween(view, excluded, tip).filter(({ onTrunk }) => !onTrunk);
}

function tipOf(view: RepoView, thread: Thread): string | undefined {
  return headOf(view, thread.workspaceName)?.commit ?? view.bookmarks.get(thread.bookmark)?.[0];
}

/** What a thread adds to its parent's work or to the trunk, newest first. */
export function commitsOfThread(view: RepoView, thread: Thread, threads: Thread[]): Commit[] {
  const parent = threads.find(({ id }) => id === thread.follows?.parentId);
  const floors = [startingPoint(view), (parent && tipOf(view, parent)) ?? ROOT_COMMIT];
  const tip = tipOf(view, thread);
  return tip ? commitsAbove(view, tip, [thread.follows?.base], floors) : [];
}
