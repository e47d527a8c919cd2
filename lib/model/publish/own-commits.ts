import { type Commit, commitsBetween, commitsOfChange, headOf, type RepoView } from "../repo-view.ts";
import type { Thread } from "../thread.ts";

/** An open thread's commits that are neither the trunk's, its parent's, nor under another workspace's head. */
export function ownCommits(view: RepoView, { workspaceName, follows }: Thread): Commit[] {
  const head = headOf(view, workspaceName);
  if (!head) return [];
  const bases = follows ? commitsOfChange(view, follows.base.change).map(({ commit }) => commit) : [];
  const chain = commitsBetween(view, bases, head.commit).filter(({ onTrunk }) => !onTrunk);
  const otherHeads = [...view.workspaces.values()].filter((id) => id !== head.commit);
  const foreign = chain.findIndex(({ commit }) => otherHeads.includes(commit));
  return foreign < 0 ? chain : chain.slice(0, foreign);
}
