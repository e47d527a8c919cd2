import { plainText } from "../lib/model/text.ts";
import { type Line, span } from "../lib/view/line.ts";
import { graphemes, textWidth } from "../lib/view/width.ts";
import type { Point } from "./screen/canvas.ts";
import type { Input } from "./screen/input.ts";

/** Text being typed, as the two sides of the caret. */
export interface Field {
  before: string;
  after: string;
}

export const EMPTY_FIELD: Field = { before: "", after: "" };

export function fieldText(field: Field): string {
  return field.before + field.after;
}

/** The choice `by` places on, going round at the ends. With nothing chosen, the first. */
export function cycle<Choice>(choices: readonly Choice[], chosen: Choice | undefined, by: number): Choice {
  const index = chosen === undefined ? 0 : choices.indexOf(chosen) + by;
  return choices.at(index % choices.length) as Choice;
}

// Enough text around the caret to hold any one character.
const REACH = 64;
let segmenter: Intl.Segmenter | undefined;

function characters(text: string): string[] {
  segmenter ??= new Intl.Segmenter("en");
  return Array.from(segmenter.segment(text), (part) => part.segment);
}

function splitAt(field: Field, index: number): Field {
  const text = fieldText(field);
  return { before: text.slice(0, index), after: text.slice(index) };
}

/** The usual line-editing keys. Null if the input is not one of them. */
export function edit(field: Field, input: Input, multiline = false): Field | null {
  const { before, after } = field;
  if (input.type === "paste") {
    return { before: before + (multiline ? input.text : plainText(input.text.trim())), after };
  }
  if (input.type !== "key") return null;
  const previous = () => before.length - (characters(before.slice(-REACH)).at(-1)?.length ?? 0);
  const nextLength = () => characters(after.slice(0, REACH))[0]?.length ?? 0;
  switch (input.key) {
    case "space":
      return { before: `${before} `, after };
    case "alt-enter":
    case "ctrl-j":
      return multiline ? { before: `${before}\n`, after } : null;
    case "backspace":
      return { before: before.slice(0, previous()), after };
    case "delete":
      return { before, after: after.slice(nextLength()) };
    case "left":
      return splitAt(field, previous());
    case "right":
      return splitAt(field, before.length + nextLength());
    case "home":
    case "ctrl-a":
      return splitAt(field, 0);
    case "end":
    case "ctrl-e":
      return { before: before + after, after: "" };
    case "ctrl-u":
      return { before: "", after };
    case "ctrl-k":
      return { before, after: "" };
    case "ctrl-w": {
      const words = before.trimEnd();
      return { before: words.slice(0, Math.max(words.lastIndexOf(" "), words.lastIndexOf("\n")) + 1), after };
    }
    default:
      return [...input.key].length === 1 ? { before: before + input.key, after } : null;
  }
}

/** At most `rows` rows around the caret, and the caret's place in them. */
export function drawField(field: Field, columns: number, rows = 1): { lines: Line[]; caret: Point } {
  // A pasted prompt may be megabytes; only what could be on screen is laid out.
  const reach = columns * rows * 4;
  const texts = [""];
  let x = 0;
  const newRow = () => {
    texts.push("");
    x = 0;
  };
  const write = (text: string) => {
    text.split("\n").forEach((line, i) => {
      if (i > 0) newRow();
      for (const { text, width } of graphemes(plainText(line))) {
        if (x + width > columns && rows > 1) newRow();
        texts[texts.length - 1] += text;
        x += width;
      }
    });
  };
  write(rows > 1 ? field.before.slice(-reach) : tail(field.before.slice(-reach), columns - 1));
  if (x >= columns) newRow();
  const caret = { x, y: texts.length - 1 };
  write(field.after.slice(0, reach));
  const top = Math.max(0, caret.y - rows + 1);
  return {
    lines: texts.slice(top, top + rows).map((text) => [span(text)]),
    caret: { x: caret.x, y: caret.y - top },
  };
}

function tail(text: string, columns: number): string {
  let excess = textWidth(text) - columns;
  let kept = "";
  for (const grapheme of graphemes(text)) {
    if (excess > 0) excess -= grapheme.width;
    else kept += grapheme.text;
  }
  return kept;
}
