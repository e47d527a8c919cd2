import { styleOf, type Theme } from "../../lib/view/theme.ts";
import { graphemes, isSimple } from "../../lib/view/width.ts";
import type { Canvas, Stroke } from "./canvas.ts";

/** Cell by cell. The later columns of a wide character hold "". */
interface Row {
  signature: string;
  texts: string[];
  styles: string[];
}

/** Turns each frame into the bytes that change the last one into it. */
export class Screen {
  private shown: Row[] = [];
  private caret = "";

  constructor(private readonly theme: Theme) {}

  /** After a resize, or another program, nothing is known of what the terminal holds. */
  forget(): void {
    this.shown = [];
  }

  render(canvas: Canvas): string {
    const { columns } = canvas.size;
    let output = this.shown.length === 0 ? "\x1b[0m\x1b[2J" : "";
    this.shown = canvas.strokes.map((strokes, y) => {
      const before = this.shown[y] ?? blankRow("", columns);
      const signature = signatureOf(strokes);
      if (signature === before.signature) return before;
      const after = blankRow(signature, columns);
      for (const stroke of strokes) draw(after, stroke, this.theme);
      output += changes(before, after, y);
      return after;
    });
    const caret = canvas.caret ? `${moveTo(canvas.caret.x, canvas.caret.y)}\x1b[?25h` : "";
    if (!output && caret === this.caret) return "";
    this.caret = caret;
    // Synchronized output: a terminal that knows it shows the frame all at once.
    return `\x1b[?2026h\x1b[?25l${output}\x1b[0m${caret}\x1b[?2026l`;
  }
}

function moveTo(x: number, y: number): string {
  return `\x1b[${y + 1};${x + 1}H`;
}

function blankRow(signature: string, columns: number): Row {
  return { signature, texts: Array(columns).fill(" "), styles: Array(columns).fill("") };
}

function signatureOf(strokes: Stroke[]): string {
  let signature = "";
  for (const { x, line } of strokes) {
    signature += `\n${x}`;
    for (const part of line) signature += `\t${part.tone}${part.bold}${part.mark}\t${part.text}`;
  }
  return signature;
}

function draw(row: Row, stroke: Stroke, theme: Theme): void {
  const { texts, styles } = row;
  let x = Math.max(0, stroke.x);
  // A wide character that is partly covered goes altogether.
  let left = x;
  while (texts[left] === "") left--;
  if (left < x) texts.fill(" ", left, x + 1);
  parts: for (const part of stroke.line) {
    const style = styleOf(part, theme);
    if (isSimple(part.text)) {
      const start = x;
      for (; x < texts.length && x - start < part.text.length; x++) texts[x] = part.text.charAt(x - start);
      styles.fill(style, start, x);
      continue;
    }
    for (const { text, width } of graphemes(part.text)) {
      if (x + width > texts.length) break parts;
      texts.fill("", x, x + width)[x] = text;
      styles.fill(style, x, x + width);
      x += width;
    }
  }
  for (; texts[x] === ""; x++) texts[x] = " ";
}

function changes(before: Row, after: Row, y: number): string {
  const { texts, styles } = after;
  // Terminals disagree on the width of emoji and the like, so one may have spilled over its neighbours.
  const unsure = !isSimple(before.texts.join("") + texts.join(""));
  let output = "";
  let at = -1;
  let style: string | undefined;
  for (let x = 0; x < texts.length; x++) {
    const text = texts[x];
    if (!text || (!unsure && text === before.texts[x] && styles[x] === before.styles[x])) continue;
    if (at !== x) output += moveTo(x, y);
    if (style !== styles[x]) {
      style = styles[x];
      output += `\x1b[0${style && ";"}${style}m`;
    }
    const exact = !unsure || isSimple(text);
    // Clear a wide character's second column, in case this terminal draws it narrow.
    output += !exact && texts[x + 1] === "" ? `  ${moveTo(x, y)}${text}` : text;
    at = exact ? x + 1 : -1;
  }
  return output;
}
