import type { ThreadContext } from "../controller-contract.ts";
import type { DeliverPart } from "./contract.ts";

export function deliverPart(_context: ThreadContext): DeliverPart {
  return { steps: {} };
}
