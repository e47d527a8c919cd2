import { shortId } from "../model/text.ts";
import type { Speaker, TranscriptEntry } from "../model/transcript/entry.ts";
import { bold, clip, gap, joined, type Line, span, type Tone, wrap } from "./line.ts";

const SPEAKERS: Record<Speaker, [title: string, tone: Tone]> = {
  human: ["> human", "good"],
  agent: ["● agent", "info"],
  tool: ["● agent", "info"],
  kiki: ["↻ kiki", "accent"],
};

/** One entry. It opens with a heading unless it goes on from `previous`: same speaker, same change. */
export function entryLines(
  entry: TranscriptEntry,
  previous: TranscriptEntry | undefined,
  columns: number,
): Line[] {
  const [title, tone] = SPEAKERS[entry.speaker];
  const body =
    entry.speaker === "tool"
      ? [clip([span("→ ", "faint"), span(entry.text, "dim")], columns - 2)]
      : wrap(entry.speaker === "kiki" ? entry.text.replace(/^\[kiki\] /, "") : entry.text, columns - 2);
  const indented = body.map((line) => [gap(2), ...line]);
  if (previous && SPEAKERS[previous.speaker][0] === title && previous.changeId === entry.changeId) {
    return entry.speaker === "tool" ? indented : [[], ...indented];
  }
  const heading = joined([
    [bold(title, tone)],
    entry.at ? [span(timeOf(entry.at, previous?.at), "faint")] : [],
    [span(entry.changeId ? `@ ${shortId(entry.changeId)}` : "change unknown", "faint")],
  ]);
  return [...(previous ? [[]] : []), heading, ...indented];
}

/** The date is given only where it changes. */
function timeOf(time: string, previous: string | null | undefined): string {
  const [date, clock] = localTime(time);
  return previous && localTime(previous)[0] === date ? clock : `${date} ${clock}`;
}

function localTime(time: string): [date: string, clock: string] {
  const date = new Date(time);
  const [month, day, hours, minutes] = [
    date.getMonth() + 1,
    date.getDate(),
    date.getHours(),
    date.getMinutes(),
  ].map((part) => String(part).padStart(2, "0"));
  return [`${date.getFullYear()}-${month}-${day}`, `${hours}:${minutes}`];
}

export function caseless(text: string, flags = ""): RegExp {
  return new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), `i${flags}`);
}

export function highlight(line: Line, words: readonly string[]): Line {
  if (words.length === 0) return line;
  const pattern = new RegExp(`(${words.map((word) => caseless(word).source).join("|")})`, "i");
  return line.flatMap((part) =>
    part.text.split(pattern).map((text, i) => (i % 2 ? { ...part, text, mark: "match" } : { ...part, text })),
  );
}
