import { KikiError } from "../model/errors.ts";
import type { ForgeAddress, PullRequest, PullText } from "../model/publish/pull-request.ts";

export type ForgeFault = "no-tool" | "no-login" | "offline" | "rate-limited" | "rejected";

export class ForgeError extends KikiError {
  constructor(
    readonly fault: ForgeFault,
    message: string,
    hint: string,
    /** The forge asked for no request before this time. */
    readonly retryAtMs?: number,
  ) {
    super(fault === "rejected" ? "failed" : "unavailable", message, hint);
  }
}

export interface ForgeRepository extends ForgeAddress {
  id: string;
  defaultBranch: string | null;
}

export interface RemoteBranch {
  head: string;
  /** The latest pull requests that were opened from it, oldest first. */
  pulls: (PullRequest & { repositoryId: string })[];
}

export interface Survey {
  login: string;
  repository: ForgeRepository;
  canPush: boolean;
  /** The repository that this one is a fork of. */
  upstream: ForgeRepository | null;
  /** A branch that does not exist is left out. */
  branches: Map<string, RemoteBranch>;
  pulls: Map<string, PullRequest>;
}

export interface NewPull extends PullText {
  target: ForgeRepository;
  source: ForgeRepository;
  base: string;
  branch: string;
  draft: boolean;
}

/** What kiki needs of GitHub. Each call is one request, but for long lists, and none is retried. */
export interface Forge {
  /** The repository that a git remote's URL names, if it can be on a forge. */
  locate(remoteUrl: string): Promise<ForgeAddress | null>;
  login(host: string): Promise<string>;
  survey(address: ForgeAddress, branches: readonly string[], pullIds: readonly string[]): Promise<Survey>;
  /** A pull request that no longer exists is left out. */
  pulls(host: string, ids: readonly string[]): Promise<Map<string, PullRequest>>;
  /** Opens them in order, in one request. After a failure, any of them may exist. */
  create(host: string, pulls: readonly NewPull[]): Promise<PullRequest[]>;
  edit(host: string, id: string, change: Partial<PullText> & { base?: string }): Promise<void>;
  markReady(host: string, id: string): Promise<void>;
  close(host: string, id: string): Promise<void>;
  reopen(host: string, id: string): Promise<void>;
  /** Adds each comment, or replaces the one with `commentId`. */
  comment(
    host: string,
    comments: readonly { pullId: string; commentId?: string; body: string }[],
  ): Promise<void>;
  createBranch(repository: ForgeRepository, branch: string, commit: string): Promise<void>;
  /** Does nothing unless the branch is at that commit. */
  deleteBranch(repository: ForgeRepository, branch: string, commit: string): Promise<void>;
}
