import type { StatusShare } from "../status.ts";
import type { PullRequestSummary, Wait } from "../summary.ts";
import { shellQuote } from "../text.ts";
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
  /** Why the last poll failed. `offline` passes by itself; anything else needs the user. */
  pollFailure: "offline" | { message: string; hint?: string | undefined } | null;
  /** A deleted base branch that kiki put back in order to reopen the pull request, and has yet to delete. */
  restoredBase: { branch: string; commit: string } | null;
  /** The thread whose branch the pull request was last based on. It outlasts that thread's merge. */
  stackedOn: string | null;
  /** The commits of a merged thread that the merge does not hold. */
  leftOver: string[];
  /** The remote update that kiki put up for approval, or why it could not. */
  proposal: { id: string } | { problem: string } | null;
}

export function blankPublication(threadId: string): Publication {
  return {
    threadId,
    unsentText: null,
    destination: null,
    pushed: null,
    ownHeads: [],
    pull: null,
    pollFailure: null,
    restoredBase: null,
    stackedOn: null,
    leftOver: [],
    proposal: null,
  };
}

export function summarizePull({ pull, pollFailure }: Publication): PullRequestSummary | null {
  return (
    pull && {
      number: pull.number,
      state: pull.state,
      ci: pull.ci,
      url: pull.url,
      ...(pollFailure && { offline: true }),
    }
  );
}

export function publicationStatus(thread: Thread, publication: Publication): StatusShare {
  const { leftOver, proposal, pollFailure } = publication;
  const remoteUpdatePending = proposal !== null && awaitsRemoteUpdate(thread);
  const waits: Wait[] = [];
  if (remoteUpdatePending) {
    const text = `remote update pending${"problem" in proposal ? `: ${proposal.problem}` : ""}`;
    waits.push({ text, hint: `kk publish ${shellQuote(thread.name)}`, needsPerson: true });
  }
  if (pollFailure && pollFailure !== "offline") {
    const { message, hint } = pollFailure;
    waits.push({ text: `polling has failed: ${message}`, ...(hint && { hint }), needsPerson: false });
  }
  if (leftOver.length > 0)
    waits.push({ text: `not in the merge: ${leftOver.join("; ")}`, needsPerson: false });
  return { pr: summarizePull(publication), remoteUpdatePending, waits };
}

/** Whether there is anything to ask the forge about the thread. */
export function needsPolling(thread: Thread, { pull }: Publication): boolean {
  if (!pull || thread.merged || thread.lifecycle === "Destroyed") return false;
  return pull.state !== "closed" || thread.follows?.state === "merged";
}
