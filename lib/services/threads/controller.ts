import type { ThreadContext } from "../controller-contract.ts";
import type { LifecyclePart } from "./contract.ts";

export function lifecyclePart(_context: ThreadContext): LifecyclePart {
  return { steps: {} };
}
