export type IntentState =
  | "Detected"
  | "Reconciling"
  | "Materialized"
  | "Delivered"
  | "Acknowledged"
  | "Superseded"
  | "RecoveryRequired"
  | "TopologyDiverged";

export type ObstacleReason =
  | "NotOneChain"
  | "ParentMoved"
  | "Divergent"
  | "SquashedIntoParent"
  | "Immutable"
  | "PrivateFiles"
  | "UnrelatedHead"
  | "JjFailed";

/** Why kiki stopped. */
export interface Obstacle {
  reason: ObstacleReason;
  message: string;
  paths?: string[];
}

/** What an update did, from which its note is written. */
export interface Report {
  /** Sentences that say what moved. */
  causes: string[];
  /** First lines of the commits that are new under the thread. */
  commits: string[];
  /** The first few changed files, and how many there are in all. */
  files: string[];
  fileCount: number;
  alsoEdited: string[];
  conflicts: string[];
}

/** One transition of a thread, and the only record of its progress. */
export interface Intent {
  id: string;
  threadId: string;
  kind: "NativeRewrite" | "ParentAdvance" | "TopologyDiverged" | "EditsDisplaced";
  state: IntentState;
  from: string;
  to: string;
  /** The thread's head when this was last observed. */
  head: string;
  /** The jj operation at which it was first seen. */
  operation: string;
  /** The files on disk are behind the thread's head, so jj refuses to run there. */
  stale: boolean;
  /** The conflicted parent that it waits for, by name. */
  waitingFor: string | null;
  obstacle: Obstacle | null;
  report: Report;
  /** The exact text for the agent; set from `Materialized` on. */
  note: string | null;
  /** It left conflict markers that are still there. */
  conflicted: boolean;
  createdAt: string;
}

/** A thread's open intents, by what they need next. */
export interface Backlog {
  /** Files have yet to move, and can: `Detected`, or `Reconciling` after a crash. */
  movable: Intent | null;
  /** Files have yet to move, and cannot: it waits for a parent or for a person. */
  stopped: Intent | null;
  /** Files have moved: `Materialized` or `Delivered`, oldest first. */
  owed: Intent[];
  conflict: Intent | null;
}

export function isOwed({ state }: Intent): boolean {
  return state === "Materialized" || state === "Delivered";
}

export function backlogOf(intents: Intent[]): Backlog {
  const canMove = ({ state, waitingFor }: Intent) =>
    state === "Reconciling" || (state === "Detected" && waitingFor === null);
  const unmoved = intents.find(({ note, state }) => note === null && state !== "Superseded") ?? null;
  return {
    movable: unmoved && canMove(unmoved) ? unmoved : null,
    stopped: unmoved && !canMove(unmoved) ? unmoved : null,
    owed: intents.filter(isOwed),
    conflict: intents.findLast(({ conflicted }) => conflicted) ?? null,
  };
}
