import type { RepairPlan } from "../../model/approval.ts";
import type { Revision } from "../../model/repo-view.ts";
import type { Thread } from "../../model/thread.ts";
import type { Sorting } from "../../model/threads/survey.ts";
import type { Environment } from "../../ports/run.ts";
import type { PaneProgram, TerminalSize } from "../../ports/tmux.ts";
import type { Part } from "../controller-contract.ts";

/** Who asked, for a step that another actor calls. */
export interface Requester {
  /** Null when kiki itself acts: the thread's remembered environment is used. */
  env: Environment | null;
  /** A `kk` that waits for the answer, and so must outlive its own session. */
  pid?: number | undefined;
  /** Claimed as the saga's journal opens. */
  approvalId?: string | null | undefined;
  terminal?: TerminalSize | undefined;
}

export interface Creation {
  thread: Thread;
  base: Revision;
  prompt?: string | undefined;
  /** `later` leaves the agent's pane empty until its first message. */
  agent: "now" | "later";
  /** The bookmark is there already, and stays where it is. */
  adoptsBookmark: boolean;
}

/** What a command did, beyond what the thread's summary shows. */
export interface Remarks {
  notes: string[];
  warnings: string[];
}

/** The part of a close or destroy plan that is carried out. */
export interface Teardown extends Sorting {
  head: Revision | null;
  /** What becomes of the directory: sorted out as surveyed, moved whole to recovery, or not the thread's to touch. */
  directory: "sort" | "move" | "leave";
  /** Where the kept files go. */
  recovery: string;
}

export interface ClosePlan {
  title: string;
  lines: string[];
  data: Teardown;
}

export interface LifecycleSteps {
  /** Call `createThread`, which checks the request first. */
  create(creation: Creation, by: Requester): Promise<Remarks>;
  /** Resolves once any saga that a crash cut short has been finished or undone. */
  recovered(): Promise<void>;
  planClose(): Promise<ClosePlan>;
  /** With no plan, makes one and carries it out: for a close that another approval already covers. */
  close(teardown: Teardown | null, by: Requester): Promise<Remarks>;
  /** The bookmark is renamed too, unless it was pushed. */
  rename(name: string): Promise<Thread>;
  /** Compares the thread with the disk, jj and tmux, and records what disagrees. */
  checkProjections(): Promise<void>;
  /** Its own, the cascade's, and those for a note that does not arrive. */
  repairPlans(): Promise<RepairPlan[]>;
  /** The files and folders of the workspace that jj does not track, but for disposable ones and unchanged copies. */
  untrackedFiles(): Promise<string[]>;
  /** The private files that kiki copied into the workspace. */
  copiedFiles(): Promise<string[]>;
}

/** `env` is added to the caller's, and to what every pane of the thread gets. */
export type AgentProgram = Pick<PaneProgram, "argv" | "env" | "stdinFile" | "afterExit">;

export interface LifecyclePart extends Part<LifecycleSteps> {
  /**
   * Runs the program in the agent's pane, in place of whatever is there. A missing pane or session is made
   * again. `isAgent` is false for a person's shell; nothing under an agent may approve a plan.
   */
  startProgram(program: AgentProgram, options: { callerEnv: Environment; isAgent: boolean }): Promise<void>;
  /** Ends everything in the agent's pane, gently at first. The pane stays. */
  stopProgram(): Promise<void>;
  isProgramRunning(): Promise<boolean>;
  /** The last lines on the agent's screen. */
  lastLines(count: number): Promise<string[]>;
}
