import { type Commit, perView, type RepoView } from "../repo-view.ts";

// How the subjects of scratch commits open. They also label the sides of a conflict's markers.
export const SCRATCH = "kiki scratch: ";
export const SCRATCH_BASE = `${SCRATCH}before the update of `;
export const SCRATCH_EDITS = `${SCRATCH}own edits of `;
export const SCRATCH_COPY = `${SCRATCH}an earlier version, rebased`;
export const SCRATCH_TWIN = `${SCRATCH}a twin that has been merged`;
export const SCRATCH_GRAFT = `${SCRATCH}a change being carried over`;

export const isScratchBase = ({ subject }: Commit) => subject.startsWith(SCRATCH_BASE);
export const isScratch = (commit: Commit) =>
  isScratchBase(commit) || commit.subject.startsWith(SCRATCH_EDITS);

const allScratch = perView(({ commits }) => Object.values(commits).filter(isScratch));

/** What an interrupted or undone update of this workspace has left, among its own commits or astray. */
export function scratchOf(view: RepoView, workspaceName: string, own: Commit[]): Commit[] {
  const subjects = [SCRATCH_BASE + workspaceName, SCRATCH_EDITS + workspaceName];
  const named = allScratch(view).filter(({ subject }) => subjects.includes(subject));
  return [...new Set([...own.filter(isScratch), ...named])];
}
