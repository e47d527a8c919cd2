import type { StatusShare } from "../status.ts";
import type { Thread } from "../thread.ts";
import { awaitsRemoteUpdate } from "./merge.ts";
import type { PullRequest, PullText } from "./pull-request.ts";

/** What kiki knows of one thread's life on the forge. */
export interface Publication {
  threadId: string;
  /** What the user wrote in the editor, until a pull request holds it. */
  unsentText: PullText | null;
  /** Where the work is bound: the forge, the git remote of the pull request's repository, and its trunk. */
  destination: { host: string; remote: string; trunk: string } | null;
  /** What kiki last pushed, or took in. A push may replace this commit, and no other. */
  pushed: { branch: string; commit: string; changeId: string } | null;
  /** The latest commits that kiki pushed or set out to push. GitHub may report any of them for a while. */
  ownHeads: string[];
  /** As of the last poll. */
  pull: PullRequest | null;
  offline: boolean;
  /** The thread whose branch the pull request was last based on. It outlasts that thread's merge. */
  stackedOn: string | null;
  /** The commits of a merged thread that the merge does not hold. */
  leftOver: string[];
  /** The remote update that kiki last put up for approval. */
  proposalId: string | null;
}

export function blankPublication(threadId: string): Publication {
  return {
    threadId,
    unsentText: null,
    destination: null,
    pushed: null,
    ownHeads: [],
    pull: null,
    offline: false,
    stackedOn: null,
    leftOver: [],
    proposalId: null,
  };
}

export function publicationStatus(thread: Thread, { pull, offline, leftOver }: Publication): StatusShare {
  const unmerged = { text: `not in the merge: ${leftOver.join("; ")}`, needsPerson: false };
  return {
    pr: pull && {
      number: pull.number,
      state: pull.state,
      ci: pull.ci,
      url: pull.url,
      ...(offline && { offline }),
    },
    remoteUpdatePending: pull !== null && awaitsRemoteUpdate(thread),
    waits: leftOver.length > 0 ? [unmerged] : [],
  };
}

/** Whether there is anything to ask the forge about the thread. */
export function needsPolling(thread: Thread, { pull }: Publication): boolean {
  if (!pull || thread.merged || thread.lifecycle === "Destroyed") return false;
  return pull.state !== "closed" || thread.follows?.state === "merged";
}
