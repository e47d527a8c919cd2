import type { ThreadContext } from "../controller-contract.ts";
import type { PublishPart } from "./contract.ts";

export function publishPart(_context: ThreadContext): PublishPart {
  return { steps: { async describeIfQuiet() {} } };
}
