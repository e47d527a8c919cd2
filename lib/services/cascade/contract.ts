import type { SyncResult } from "../../../wire/methods/cascade.ts";
import type { RepairPlan } from "../../model/approval.ts";
import type { Assessment } from "../../model/cascade/classify.ts";
import type { Backlog, Intent } from "../../model/cascade/intent.ts";
import type { Commit, RepoView } from "../../model/repo-view.ts";
import type { Part } from "../controller-contract.ts";

export interface CascadeApi {
  /** Takes in every jj operation so far and records the intents that follow. Nearly free if there is none. */
  settle(repoId: string): Promise<RepoView>;
  /** Settles, then says what one thread needs. */
  assess(repoId: string, threadId: string): Promise<Assessment | null>;
}

export interface Recorded {
  head: Commit;
  /** The work tip. */
  tip: Commit;
}

export interface RecordOptions {
  /** Seals the head afterwards. */
  seal?: boolean;
  /** Only within the controller. Called if a plain snapshot has done, before the history is read. */
  onSnapshot?: (() => void) | undefined;
}

export interface CascadeSteps {
  /** Snapshots the thread's edits, in a stale workspace too, and moves no file. */
  recordEdits(options?: RecordOptions): Promise<Recorded>;
  /** Seals the head as it was last recorded, so that edits still on disk go into the new one. */
  sealHead(): Promise<void>;
  /** What `kk sync` does for a user: waits for a boundary, and applies what is pending. */
  sync(): Promise<SyncResult>;
  cascadeRepairs(): Promise<RepairPlan[]>;
  applyCascadeRepair(name: string): Promise<void>;
}

export interface ReconcileOptions {
  /** Called once the repo's lock is held. Files move only if it says yes, and may from that moment. */
  lastLook(): Promise<boolean>;
  /** How long to wait for the lock. Default: as long as it takes. */
  lockWaitMs?: number;
}

/** `stopped`: kiki found that it must not go on, and no file moved. `declined`: `lastLook` said no. */
export type ReconcileOutcome = "moved" | "nothing" | "stopped" | "declined" | "lock-busy";

export interface CascadePart extends Part<CascadeSteps> {
  backlog(): Promise<Backlog>;
  /** Takes the movable intent to `Materialized`, as one urgent step. When it returns the files are still. */
  reconcile(options: ReconcileOptions): Promise<ReconcileOutcome>;
  /** For an agent that was held on this intent's conflict, now resolved. */
  resolutionNote(conflict: Intent): string;
}
