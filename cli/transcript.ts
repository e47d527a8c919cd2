import type { TranscriptEntry } from "../lib/model/transcript/entry.ts";
import type { Line } from "../lib/view/line.ts";
import { entryLines } from "../lib/view/transcript.ts";

export function transcriptText(entries: TranscriptEntry[]): Line[] {
  // A pipe gets each line whole, for grep.
  const columns = (process.stdout.isTTY && process.stdout.columns) || Number.POSITIVE_INFINITY;
  return entries.flatMap((entry, i) => {
    const previous = entries[i - 1];
    if (!previous || previous.id === entry.id - 1) return entryLines(entry, previous, columns);
    return [[], ...entryLines(entry, undefined, columns)];
  });
}
