import type { RepairPlan } from "../../model/approval.ts";
import type { Part } from "../controller-contract.ts";

export interface AgentSteps {
  /** The plans for a note that keeps failing to arrive. */
  deliveryRepairs(): Promise<RepairPlan[]>;
  applyDeliveryRepair(name: string): Promise<void>;
}

export interface AgentPart extends Part<AgentSteps> {
  /**
   * The boundary that `kk sync` asks for: waits for one, reconciles there, and gives the notes to print.
   * An agent with hooks that asks from inside its own call gets `queued` at once.
   */
  sync(request: { byAgent: boolean; signal?: AbortSignal }): Promise<{ queued: boolean; notes: string[] }>;
}
