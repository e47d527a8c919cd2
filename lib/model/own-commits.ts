import {
  type Commit,
  commitsBetween,
  headOf,
  type RepoView,
  ROOT_COMMIT,
  startingPoint,
} from "./repo-view.ts";
import type { Thread } from "./thread.ts";

function tipOf(view: RepoView, thread: Thread): string | undefined {
  return headOf(view, thread.workspaceName)?.commit ?? view.bookmarks.get(thread.bookmark)?.[0];
}

/** What a thread adds to its parent's work or to the trunk, newest first. */
export function commitsOfThread(view: RepoView, thread: Thread, threads: Thread[]): Commit[] {
  const parent = threads.find(({ id }) => id === thread.follows?.parentId);
  const lastBase = Object.values(view.commits).filter(({ change }) => change === thread.follows?.base.change);
  const below = [ROOT_COMMIT, startingPoint(view), ...lastBase.map(({ commit }) => commit)];
  const parentTip = parent && tipOf(view, parent);
  const tip = tipOf(view, thread);
  if (!tip) return [];
  return commitsBetween(view, parentTip ? [...below, parentTip] : below, tip).filter(
    ({ onTrunk }) => !onTrunk,
  );
}
