import type { Line } from "../../lib/view/line.ts";

export interface Size {
  columns: number;
  rows: number;
}

export interface Point {
  x: number;
  y: number;
}

export type Area = Point & Size;

export interface Stroke {
  x: number;
  line: Line;
}

/** One frame. A later stroke covers an earlier one, and what falls outside is dropped. */
export class Canvas {
  readonly strokes: Stroke[][];
  /** Where the terminal's own cursor shows, while the user types. */
  caret: Point | null = null;

  constructor(readonly size: Size) {
    this.strokes = Array.from({ length: size.rows }, () => []);
  }

  put(x: number, y: number, lines: readonly Line[]): void {
    lines.forEach((line, i) => {
      this.strokes[y + i]?.push({ x, line });
    });
  }
}

export function contains(area: Area, { x, y }: Point): boolean {
  return x >= area.x && x < area.x + area.columns && y >= area.y && y < area.y + area.rows;
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}
