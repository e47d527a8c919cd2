import type { Block } from "../../model/agent/state.ts";
import type { RepairPlan } from "../../model/approval.ts";
import type { AgentState } from "../../model/summary.ts";
import type { Environment } from "../../ports/run.ts";
import type { Part } from "../controller-contract.ts";

export interface AgentProgress {
  /** `working` until the turn that took the latest prompt or message has ended, and its edits are recorded. */
  state: AgentState;
  /** Why it is `blocked`. */
  block: Block | null;
  reason: string | null;
  running: boolean;
  exitCode: number | null;
  turnsEnded: number;
}

export interface AgentSteps {
  /** Gives the agent a message: at its next boundary, by waking it, or by starting it. An `id` counts once. */
  send(message: { text: string; id?: string | undefined }): Promise<void>;
  agentProgress(): Promise<AgentProgress>;
  /** The plans for a note that keeps failing to arrive. */
  deliveryRepairs(): Promise<RepairPlan[]>;
  applyDeliveryRepair(name: string): Promise<void>;
}

export interface LaunchOptions {
  /** The caller's whole environment. */
  env: Environment;
  prompt?: string | undefined;
  /** Goes on with the last conversation, if there is one. A shell program runs again only for a prompt. */
  resume: boolean;
}

/** `blocked`: the harness waits on a question of its own. */
export type Readiness = "ready" | "blocked" | { exited: number };

export interface AgentPart extends Part<AgentSteps> {
  /** Starts the thread's harness in the agent's pane, in place of whatever runs there. */
  launch(options: LaunchOptions): Promise<void>;
  /** Not to be called inside a step: the harness's first hooks may need one. */
  awaitReady(): Promise<Readiness>;
  /** Nothing runs in the agent's pane. Safe to repeat. */
  gone(): Promise<void>;
  /**
   * The boundary that `kk sync` asks for: waits for one, reconciles there, and gives the notes to print.
   * An agent with hooks that asks from inside its own call gets `queued` at once.
   */
  sync(request: { byAgent: boolean; signal?: AbortSignal }): Promise<{ queued: boolean; notes: string[] }>;
}
