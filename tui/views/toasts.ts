import { gap, lineWidth } from "../../lib/view/line.ts";
import { type Canvas, clamp } from "../screen/canvas.ts";
import type { State } from "../state.ts";
import { boxed } from "./card.ts";

export function placeToasts(state: State) {
  // Below the header, which counts the plans that wait.
  let y = 1;
  return state.toasts.map((toast) => {
    const widest = Math.max(...toast.lines.map(lineWidth));
    const columns = Math.min(state.size.columns, clamp(widest + 4, 34, 60));
    const area = {
      x: Math.max(0, state.size.columns - columns - 1),
      y,
      columns,
      rows: toast.lines.length + 2,
    };
    y += area.rows;
    return { toast, area };
  });
}

export function drawToasts(canvas: Canvas, state: State): void {
  for (const { toast, area } of placeToasts(state)) {
    const lines = toast.lines.map((line) => [gap(), ...line]);
    canvas.put(area.x, area.y, boxed(lines, area.columns - 2, toast.lines[0]?.[0]?.tone ?? "dim"));
  }
}
