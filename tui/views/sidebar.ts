import { cascadeBadge, spelled, stateBadge } from "../../lib/view/badges.ts";
import { bold, clip, gap, span, spread } from "../../lib/view/line.ts";
import { layout } from "../layout.ts";
import { threadById } from "../rows.ts";
import { Canvas } from "../screen/canvas.ts";
import type { State } from "../state.ts";
import { drawCard } from "./card.ts";
import { cardOf } from "./dialogs.ts";
import { drawLists } from "./lists.ts";

export const RECONNECTING = [span("… reconnecting", "warn")];

export function drawSidebar(state: State): Canvas {
  const canvas = new Canvas(state.size);
  const places = layout(state);
  const { x, y, columns, rows } = places.body;
  drawLists(canvas, state, places);

  const current = threadById(state, state.setting.currentId);
  const agent = current && stateBadge(current);
  const status =
    current && agent ? [...spelled(cascadeBadge(current)), gap(2), span(agent.glyph, agent.tone)] : [];
  canvas.put(x, y + rows, [
    [span("─".repeat(columns), "faint")],
    clip([span("↑↓ ⇄ ⏎ switch · q · ?", "dim")], columns),
    state.connected ? spread([bold(current?.name ?? "")], status, columns) : RECONNECTING,
  ]);
  if (state.dialog) drawCard(canvas, state, cardOf(state, state.dialog));
  return canvas;
}
