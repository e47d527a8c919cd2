import type { TranscriptEntry } from "../lib/model/transcript/entry.ts";
import { type Line, lineText } from "../lib/view/line.ts";
import { caseless, entryLines } from "../lib/view/transcript.ts";
import { fieldText } from "./field.ts";
import type { Size } from "./screen/canvas.ts";
import type { Place, Reader } from "./state.ts";

const wrapped = new WeakMap<TranscriptEntry, { columns: number; first: boolean; lines: Line[] }>();

/** A transcript seen through a window. Only the entries near the window are ever wrapped. */
export class Scroll {
  constructor(
    readonly entries: readonly TranscriptEntry[],
    private readonly size: Size,
  ) {}

  private linesAt(index: number): Line[] {
    const entry = this.entries[index];
    if (!entry) return [];
    const { columns } = this.size;
    const known = wrapped.get(entry);
    if (known?.columns === columns && known.first === (index === 0)) return known.lines;
    const lines = entryLines(entry, this.entries[index - 1], columns);
    wrapped.set(entry, { columns, first: index === 0, lines });
    return lines;
  }

  private walk(from: Place, rows: number): Place {
    let { index } = from;
    let row = from.row + rows;
    while (row < 0 && index > 0) row += this.linesAt(--index).length;
    while (index < this.entries.length && row >= this.linesAt(index).length)
      row -= this.linesAt(index++).length;
    return { index, row: Math.max(0, row) };
  }

  private lastTop(): Place {
    return this.walk({ index: this.entries.length, row: 0 }, -this.size.rows);
  }

  /** The window's top after moving by `rows`. Null is the end. */
  move(top: Place | null, rows: number): Place | null {
    const end = this.lastTop();
    const place = this.walk(top ?? end, rows);
    return (place.index - end.index || place.row - end.row) < 0 ? place : null;
  }

  lines(top: Place | null): Line[] {
    const start = top ?? this.lastTop();
    let lines = this.linesAt(start.index).slice(start.row, start.row + this.size.rows);
    for (let index = start.index + 1; lines.length < this.size.rows && index < this.entries.length; index++) {
      lines = lines.concat(this.linesAt(index).slice(0, this.size.rows - lines.length));
    }
    return lines;
  }

  /** A top that shows the entry's first match, with a little of what comes before it. */
  reveal(index: number, word: string): Place | null {
    const pattern = caseless(word);
    const row = this.linesAt(index).findIndex((line) => pattern.test(lineText(line)));
    return this.move({ index, row: Math.max(0, row) }, -Math.floor(this.size.rows / 3));
  }
}

export function queryWords(reader: Reader): string[] {
  return fieldText(reader.query).split(/\s+/).filter(Boolean);
}

let last: { entries: readonly TranscriptEntry[]; query: string; indexes: number[] } | undefined;

/** The indexes of the entries that hold every word. */
export function matches(entries: readonly TranscriptEntry[], words: string[]): number[] {
  if (words.length === 0) return [];
  const query = words.join(" ");
  if (last?.entries !== entries || last.query !== query) {
    const patterns = words.map((word) => caseless(word));
    const indexes = entries.flatMap(({ text }, i) => (patterns.every((each) => each.test(text)) ? [i] : []));
    last = { entries, query, indexes };
  }
  return last.indexes;
}

/** The nearest match before or after the last one shown, going round at the ends. The first is the newest. */
export function seek(reader: Reader, scroll: Scroll, direction: "older" | "newer"): Reader {
  const words = queryWords(reader);
  const indexes = matches(scroll.entries, words);
  const from = reader.found ?? scroll.entries.length;
  const found =
    direction === "older"
      ? (indexes.findLast((index) => index < from) ?? indexes.at(-1))
      : (indexes.find((index) => index > from) ?? indexes[0]);
  return found === undefined ? reader : { ...reader, found, top: scroll.reveal(found, words[0] ?? "") };
}
