import { claudeCodeTranscript } from "./claude-code.ts";
import { codexTranscript } from "./codex.ts";
import type { TranscriptFormat } from "./format.ts";

/** By harness. One that is not here keeps no record. */
export const TRANSCRIPT_FORMATS: Record<string, TranscriptFormat> = {
  "claude-code": claudeCodeTranscript,
  codex: codexTranscript,
};
