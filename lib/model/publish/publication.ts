import type { PullRequestSummary } from "../summary.ts";
import type { PullRequest, PullText } from "./pull-request.ts";

/** What kiki knows of one thread's life on the forge. */
export interface Publication {
  threadId: string;
  /** What the user wrote in the editor, until a pull request holds it. */
  unsentText: PullText | null;
  host: string | null;
  /** The git remote of the repository that the pull request is against. */
  baseRemote: string | null;
  /** What kiki last pushed, or took in. A push may replace this commit, and no other. */
  pushed: { branch: string; commit: string; changeId: string } | null;
  /** The latest commits that kiki pushed or set out to push. GitHub may report any of them for a while. */
  ownHeads: string[];
  /** As of the last poll. */
  pull: PullRequest | null;
  offline: boolean;
  /** The thread whose branch the pull request was last based on. It outlasts that thread's merge. */
  stackedOn: string | null;
  /** The followers have been sent on their way to the merged commit. */
  mergeHandled: boolean;
}

export function blankPublication(threadId: string): Publication {
  return {
    threadId,
    unsentText: null,
    host: null,
    baseRemote: null,
    pushed: null,
    ownHeads: [],
    pull: null,
    offline: false,
    stackedOn: null,
    mergeHandled: false,
  };
}

export function summarizePull({ pull, offline }: Publication): PullRequestSummary | null {
  return (
    pull && {
      number: pull.number,
      state: pull.state,
      ci: pull.ci,
      url: pull.url,
      ...(offline && { offline }),
    }
  );
}
