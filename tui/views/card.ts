import { bold, clip, fit, gap, joined, type Line, lineWidth, span, type Tone } from "../../lib/view/line.ts";
import type { Hint } from "../full-view.ts";
import { layout } from "../layout.ts";
import { type Area, type Canvas, clamp, type Point } from "../screen/canvas.ts";
import type { State } from "../state.ts";

export interface Card {
  title: string;
  tone: Tone;
  /** Its content, given the columns inside its border. */
  body(columns: number): { lines: Line[]; caret?: Point };
  hints: Hint[];
  top?: number;
  /** The narrowest pane that it fits in. */
  leastColumns?: number;
}

export function hintLine(hints: Hint[], separator = gap(2)): Line {
  return joined(
    hints.map(([key, does]) => [bold(key, "accent"), span(` ${does}`, "dim")]),
    separator,
  );
}

/** Lines of `columns` inside a border. */
export function boxed(lines: Line[], columns: number, tone: Tone, title = ""): Line[] {
  const heading = title ? [gap(), ...clip([bold(title)], columns - 4), gap()] : [];
  const rule = (length: number) => "─".repeat(Math.max(0, length));
  return [
    [span("╭─", tone), ...heading, span(`${rule(columns - 1 - lineWidth(heading))}╮`, tone)],
    ...lines.map((line) => [span("│", tone), ...fit(line, columns), span("│", tone)]),
    [span(`╰${rule(columns)}╯`, tone)],
  ];
}

const MOST_COLUMNS = 100;
const LEAST_COLUMNS = 46;
// Two borders, the hints, and a blank row above and below the content.
const FRAME_ROWS = 5;

/** In the right-hand pane if it fits there, so that the stack stays in sight, and else over the whole screen. */
export function placeCard(state: State, card: Card) {
  const { detail } = layout(state);
  const { size } = state;
  const padding = size.columns < LEAST_COLUMNS ? 1 : 2;
  const within = (room: Area) => {
    const columns = Math.max(1, Math.min(room.columns, MOST_COLUMNS) - 2 - 2 * padding);
    const content = card.body(columns);
    const visibleRows = clamp(content.lines.length, 1, room.rows - FRAME_ROWS);
    const hiddenRows = Math.max(0, content.lines.length - visibleRows);
    return { room, columns, padding, content, visibleRows, hiddenRows };
  };
  if (detail.columns >= (card.leastColumns ?? LEAST_COLUMNS) && !state.reader && !state.view) {
    const beside = within({ ...detail, y: detail.y + 2, rows: detail.rows - 2 });
    if (beside.hiddenRows === 0) return { ...beside, isBeside: true };
  }
  const columns = Math.min(size.columns - 2 * (padding - 1), MOST_COLUMNS);
  const whole = within({ x: Math.floor((size.columns - columns) / 2), y: 1, columns, rows: size.rows - 2 });
  const spare = whole.room.rows - FRAME_ROWS - whole.visibleRows;
  return { ...whole, isBeside: false, room: { ...whole.room, y: 1 + Math.max(0, Math.floor(spare / 3)) } };
}

export function drawCard(canvas: Canvas, state: State, card: Card): void {
  const { room, columns, padding, content, visibleRows, hiddenRows, isBeside } = placeCard(state, card);
  const top = Math.min(card.top ?? 0, hiddenRows);
  const above = top > 0 ? [span(`↑ ${top} more`, "warn")] : [];
  const below = hiddenRows > top ? [span(`↓ ${hiddenRows - top} more: scroll with j and k`, "warn")] : [];
  const inside = [above, ...content.lines.slice(top, top + visibleRows), below, hintLine(card.hints)];
  const padded = inside.map((line) => [gap(padding), ...clip(line, columns)]);
  const box = boxed(padded, columns + 2 * padding, card.tone, card.title);
  // It takes whole rows, so that no scraps of what it covers are left at its sides.
  if (!isBeside) canvas.put(0, room.y, Array(box.length).fill([gap(state.size.columns)]));
  canvas.put(room.x, room.y, box);
  const { caret } = content;
  canvas.caret = caret ? { x: room.x + 1 + padding + caret.x, y: room.y + 2 + caret.y - top } : null;
}
