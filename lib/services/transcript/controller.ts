import type { ThreadContext } from "../controller-contract.ts";
import type { TranscriptPart } from "./contract.ts";

export function transcriptPart(_context: ThreadContext): TranscriptPart {
  return { steps: {} };
}
