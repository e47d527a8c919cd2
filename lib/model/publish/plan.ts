import { KikiError } from "../errors.ts";
import { closedWithItsBase } from "./poll.ts";
import { isOpen, type PullRequest, type PullText } from "./pull-request.ts";
import { checkText } from "./pull-text.ts";
import { type OutgoingCommit, type PlannedCommit, planTidying } from "./tidy.ts";

/** One thread of a stack, as jj and the forge have it now. */
export interface Candidate {
  threadId: string;
  name: string;
  branch: string;
  base: string;
  /** The thread that `base` belongs to. */
  stackedOn: string | null;
  /** Its own commits, parents first. Never empty. */
  commits: OutgoingCommit[];
  remoteHead: string | null;
  pull: PullRequest | null;
  text: PullText;
}

/** What an approved plan does for one thread. */
export interface Outgoing extends Pick<Candidate, "threadId" | "name" | "branch" | "base" | "stackedOn"> {
  commits: PlannedCommit[];
  /** Where the branch must still be for the push to go through. */
  lease: string | null;
  push: "none" | "new" | "forward" | "force";
  title: string;
  /** Null if one is to be opened. */
  pull: { id: string; number: number } | null;
  /** The closed pull request that a new one replaces. */
  replaces: number | null;
  /** The text of a new pull request, or the new text of one that exists. */
  text: PullText | null;
  draft: boolean;
  markReady: boolean;
  reopen: boolean;
  /** A closed pull request whose base is gone can be neither reopened nor retargeted, until that is back. */
  restoreBase: { branch: string; commit: string } | null;
  retargetFrom: string | null;
}

export interface PlanOptions {
  ready: boolean;
  refresh: boolean;
  /** Branches that kiki never pushes to. */
  trunks: readonly string[];
  privatePaths: ReadonlySet<string>;
  /** Set if the pull requests would come from a fork: the repository that they are against. */
  forkOf: string | null;
}

/** The pull request that a publish carries on with. GitHub reopens one only while its branch is where it was. */
export function livePull({ pull, remoteHead }: Pick<Candidate, "pull" | "remoteHead">): PullRequest | null {
  return pull && (isOpen(pull) || (pull.state === "closed" && pull.head === remoteHead)) ? pull : null;
}

function refuseUnpublishable(
  candidates: readonly Candidate[],
  options: Pick<PlanOptions, "trunks" | "forkOf">,
) {
  for (const { name, branch, base, stackedOn } of candidates) {
    if (options.trunks.includes(branch)) {
      const message = `the branch of ${name} would be ${branch}, and kiki never pushes to the trunk`;
      throw new KikiError("refused", message, "give the thread another name with `kk thread rename`");
    }
    if (options.forkOf && stackedOn) {
      throw new KikiError(
        "refused",
        `a stack cannot be published from a fork: the base of ${name}, ${base}, would have to be a branch of ${options.forkOf}`,
        "run `kk publish` for the lowest thread alone, and for the next once that has merged",
      );
    }
  }
}

/** `candidates` has ancestors first, and so has the plan. */
export function planPublish(candidates: readonly Candidate[], options: PlanOptions): Outgoing[] {
  refuseUnpublishable(candidates, options);
  const rewritten = new Set<string>();
  return candidates.map((candidate) => {
    const { threadId, name, branch, base, stackedOn, remoteHead } = candidate;
    const pull = livePull(candidate);
    const text = !pull || options.refresh ? candidate.text : null;
    if (text) checkText(name, text);
    const title = text?.title ?? pull?.title ?? name;
    const commits = planTidying(name, candidate.commits, title, options.privatePaths);
    for (const { id, parents, tidying, attributed } of commits) {
      if (tidying.kind !== "keep" || !attributed || parents.some((parent) => rewritten.has(parent)))
        rewritten.add(id);
    }
    const kept = commits.some(({ id }) => id === remoteHead && !rewritten.has(id));
    const moved = kept ? (commits.at(-1)?.id === remoteHead ? "none" : "forward") : "force";
    return {
      threadId,
      name,
      branch,
      base,
      stackedOn,
      commits,
      lease: remoteHead,
      push: remoteHead ? moved : "new",
      title,
      pull: pull && { id: pull.id, number: pull.number },
      replaces: pull ? null : (candidate.pull?.number ?? null),
      text,
      draft: !options.ready,
      markReady: options.ready && pull?.draft === true,
      reopen: pull?.state === "closed",
      restoreBase: pull && closedWithItsBase(pull) ? { branch: pull.base, commit: pull.baseCommit } : null,
      retargetFrom: pull && pull.base !== base ? pull.base : null,
    };
  });
}

export function changesAnything({ push, text, markReady, reopen, retargetFrom }: Outgoing): boolean {
  return push !== "none" || text !== null || markReady || reopen || retargetFrom !== null;
}

/** Someone else's commits on a thread's branch, and how they would join the thread. */
export interface Incoming {
  threadId: string;
  name: string;
  branch: string;
  base: string;
  remoteHead: string;
  /** What kiki last pushed, which theirs stands on or replaces. */
  pushed: string;
  /** The change after which their commits go, if the one that they stand on has been rewritten. */
  tipChange: string;
  commits: { id: string; author: string; subject: string; paths: string[] }[];
}
