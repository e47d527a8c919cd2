import { readChunk } from "../adapters/transcripts/chunk.ts";
import { TRANSCRIPT_FORMATS } from "../adapters/transcripts/index.ts";
import type { Chunk, Source } from "../model/transcript/entry.ts";

export const transcriptJobs = {
  readTranscriptChunk(harness: string, source: Source): Chunk | null {
    const format = TRANSCRIPT_FORMATS[harness];
    return format ? readChunk(source, format) : null;
  },
};
