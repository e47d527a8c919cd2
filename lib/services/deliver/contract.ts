import type { Commit } from "../../model/repo-view.ts";
import type { Part } from "../controller-contract.ts";

export interface SealRequest {
  /** Commits that are not the brief's own, with their ancestors. */
  below: string[];
  message: string;
  /** Paths to leave out of the commit. They stay in the workspace. */
  litter: string[];
}

export interface DeliverSteps {
  /** Seals the thread's work and folds it into one described commit. Null if there is no work. */
  sealBrief(request: SealRequest): Promise<Commit | null>;
}

export type DeliverPart = Part<DeliverSteps>;

export interface DeliveryApi {
  /** Starting is all that it takes: the actor then goes on with every unfinished run. */
  wake(): void;
}
