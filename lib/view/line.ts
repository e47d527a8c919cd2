import { plainText } from "../model/text.ts";
import { graphemes, isSimple, takeColumns, textWidth } from "./width.ts";

/** What a piece of text means. A theme turns that into a colour. */
export type Tone = "plain" | "dim" | "faint" | "accent" | "info" | "good" | "warn" | "bad";

export interface Span {
  text: string;
  tone: Tone;
  bold?: boolean;
  /** Drawn on a background: the cursor's row, or a match of a search. */
  mark?: "cursor" | "match";
}

export type Line = Span[];

/** The way in for all text, so that no control character reaches a terminal. */
export function span(text: string, tone: Tone = "plain"): Span {
  return { text: plainText(text), tone };
}

export function bold(text: string, tone: Tone = "plain"): Span {
  return { text: plainText(text), tone, bold: true };
}

export function gap(columns = 1): Span {
  return { text: " ".repeat(Math.max(0, columns)), tone: "plain" };
}

export function lineText(line: Line): string {
  return line.map((part) => part.text).join("");
}

export function lineWidth(line: Line): number {
  return line.reduce((sum, part) => sum + textWidth(part.text), 0);
}

/** The parts that are not empty, with a separator between them. */
export function joined(parts: Line[], separator: Span = gap(2)): Line {
  return parts.filter((part) => part.length > 0).flatMap((part, i) => (i ? [separator, ...part] : part));
}

function take(line: Line, columns: number): { line: Line; whole: boolean } {
  const kept: Line = [];
  let room = columns;
  for (const part of line) {
    const taken = takeColumns(part.text, room);
    kept.push({ ...part, text: taken.text });
    if (!taken.whole) return { line: kept, whole: false };
    room -= taken.width;
  }
  return { line: kept, whole: true };
}

/** At most `columns` wide, ending in `…` if anything was cut. */
export function clip(line: Line, columns: number): Line {
  if (columns === Number.POSITIVE_INFINITY) return line;
  if (columns <= 0) return [];
  const taken = take(line, columns);
  if (taken.whole) return taken.line;
  const kept = take(taken.line, columns - 1).line;
  return [...kept, { tone: "plain", ...kept.at(-1), text: "…" }];
}

/** Exactly `columns` wide. */
export function fit(line: Line, columns: number): Line {
  const kept = clip(line, columns);
  return [...kept, gap(columns - lineWidth(kept))];
}

/** `left` and `right` at the two ends of `columns`. The left one gives way. */
export function spread(left: Line, right: Line, columns: number): Line {
  const end = clip(right, columns);
  const room = columns - lineWidth(end);
  return room < 1 ? end : [...fit(left, room - 1), gap(), ...end];
}

/** One line of text as rows of at most `columns`, broken after a space where there is one. */
function wrapOne(text: string, columns: number): string[] {
  if (text.length * 2 <= columns || (text.length <= columns && isSimple(text))) return [text];
  const rows: string[] = [];
  let row = "";
  let rowWidth = 0;
  let word = "";
  let wordWidth = 0;
  for (const grapheme of graphemes(text)) {
    if (grapheme.text === " ") {
      row += `${word} `;
      rowWidth += wordWidth + 1;
      word = "";
      wordWidth = 0;
      continue;
    }
    if (row && rowWidth + wordWidth + grapheme.width > columns) {
      rows.push(row.trimEnd());
      row = "";
      rowWidth = 0;
    }
    if (word && wordWidth + grapheme.width > columns) {
      rows.push(word);
      word = "";
      wordWidth = 0;
    }
    word += grapheme.text;
    wordWidth += grapheme.width;
  }
  rows.push((row + word).trimEnd());
  return rows;
}

/** Text of any number of lines, with nothing left out. A list item's later rows keep its indent. */
export function wrap(text: string, columns: number, tone: Tone = "plain"): Line[] {
  return text.split(/\r?\n/).flatMap((source) => {
    const safe = plainText(expandTabs(source));
    const lead = /^ *(?:[-*•] )?/.exec(safe)?.[0] ?? "";
    const indent = lead.length * 2 < columns ? lead : "";
    return wrapOne(safe.slice(indent.length), Math.max(1, columns - indent.length)).map((row, i) => [
      { text: (i ? " ".repeat(indent.length) : indent) + row, tone },
    ]);
  });
}

export function expandTabs(text: string): string {
  return text.replaceAll("\t", "    ");
}

/** Rows of cells as aligned columns. A column with nothing in it takes no room. */
export function table(rows: Line[][]): Line[] {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, i) => {
      widths[i] = Math.max(widths[i] ?? 0, lineWidth(cell));
    });
  }
  return rows.map((row) => {
    const last = row.findLastIndex((cell) => cell.length > 0);
    const cells = row.slice(0, last + 1).map((cell, i) => {
      const width = widths[i] ?? 0;
      return i === last || width === 0 ? cell : [...cell, gap(width - lineWidth(cell))];
    });
    return joined(cells);
  });
}
