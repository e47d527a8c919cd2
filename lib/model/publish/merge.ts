import type { Thread } from "../thread.ts";
import type { Publication } from "./publication.ts";

export interface Merge {
  threadId: string;
  /** The trunk's commit that holds the thread's work. Null if the work went into some other branch. */
  commit: string | null;
  /** The thread's newest changes. With their ancestors, they are what its followers leave behind. */
  changes: string[];
  /** A line for each of its commits that the merge does not hold. */
  leftOver: string[];
}

/** What a merge changes in the records of the thread and of its followers. */
export function afterMerge(
  { threadId, commit, changes, leftOver }: Merge,
  threads: readonly Thread[],
  publications: readonly Publication[],
): [string, Partial<Thread>][] {
  const merged = threads.find(({ id }) => id === threadId);
  if (!merged) return [];
  const unmerged =
    leftOver.length > 0
      ? `, without its unpushed work (${leftOver.join("; ")}), which stays in ${merged.name}`
      : "";

  const followers = threads.flatMap(({ id, follows }): [string, Partial<Thread>][] => {
    if (follows?.parentId !== threadId || follows.state === "merged") return [];
    // The work is not on the trunk, so the follower keeps it underneath and takes the merged thread's place.
    if (commit === null) return [[id, { follows: merged.follows, move: merged.move }]];
    const edge = { ...follows, state: "merged" as const };
    const pull = publications.find((each) => each.threadId === id)?.pull;
    const move = {
      onto: commit,
      leaving: [...new Set([...changes, follows.base.change])],
      why: `Its parent, ${merged.name}, was merged${unmerged}`,
      followsAfter: pull && pull.state !== "merged" ? edge : null,
    };
    return [[id, { follows: edge, move }]];
  });
  return [[threadId, { merged: true, follows: null, move: null }], ...followers];
}

/** Its own commits are on the merged commit, and its pull request has yet to follow. */
export function awaitsRemoteUpdate({ follows, move }: Pick<Thread, "follows" | "move">): boolean {
  return follows?.state === "merged" && move === null;
}
