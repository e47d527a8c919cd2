export type Lifecycle =
  | "Creating"
  | "Active"
  | "ClosePreflight"
  | "CloseCommit"
  | "Closed"
  | "DestroyCommit"
  | "Destroyed"
  | "CreateFailed"
  | "CloseFailed"
  | "DestroyFailed"
  | "ProjectionDiverged";

export type CascadeState = "in sync" | "pending" | "conflicted";
export type AgentState = "idle" | "working" | "finished" | "blocked" | "exited";
export type CheckpointState = "current" | "behind" | "diverged";

export interface PullRequestSummary {
  number: number;
  state: "draft" | "ready" | "merged" | "closed";
  ci: "green" | "red" | "pending" | "none";
  url: string;
  /** GitHub could not be reached at the last poll. */
  offline?: boolean;
}

/** Something that a thread waits for. */
export interface Wait {
  text: string;
  /** The command that moves it on. */
  hint?: string;
  needsPerson: boolean;
}

/** What every client shows of a thread. The fields up to `lastActivity` are a public contract. */
export interface ThreadSummary {
  id: string;
  repo: string;
  name: string;
  harness: string;
  lifecycle: Lifecycle;
  cascade: CascadeState;
  agent: AgentState;
  /** The parent's name. */
  follows: string | null;
  workspace: string;
  bookmark: string;
  session: string;
  head: string;
  checkpoint: CheckpointState;
  description: string;
  pr: PullRequestSummary | null;
  remoteUpdatePending: boolean;
  lastActivity: string;

  repoId: string;
  parentId: string | null;
  createdAt: string;
  /** When the agent entered its present state. */
  agentSince: string;
  merged: boolean;
  /** Commits on the trunk that this thread lacks. */
  behindTrunk: number;
  waits: Wait[];
  model: string | null;
  contextPercent: number | null;
}

export interface RepoSummary {
  id: string;
  name: string;
  root: string;
  trunk: string | null;
  lastOperationAt: string | null;
  /** Why the repo cannot be served, if it cannot. */
  problem: Wait | null;
}
