import type { Commit, RepoView } from "../repo-view.ts";

// These also label the sides of a conflict's markers.
export const SCRATCH_BASE = "kiki scratch: before the update";
export const SCRATCH_EDITS = "kiki scratch: this thread's own edits";
export const SCRATCH_GRAFT = "kiki scratch: a change being carried over";

export const isScratch = ({ subject }: Commit) => subject === SCRATCH_BASE || subject === SCRATCH_EDITS;

/** What an interrupted or undone update has left among a thread's own commits, or just above its head. */
export function scratchOf(view: RepoView, head: Commit, own: Commit[]): Commit[] {
  const all = Object.values(view.commits).filter(isScratch);
  const found = all.filter(({ commit }) => own.some((each) => each.commit === commit));
  const heads = new Set(view.workspaces.values());
  for (const below of [head, ...all.filter(({ parents }) => parents.includes(head.commit))]) {
    found.push(...all.filter(({ commit, parents }) => parents.includes(below.commit) && !heads.has(commit)));
  }
  return [...new Set(found)];
}
