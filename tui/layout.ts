import { listedRows, type Row } from "./rows.ts";
import { type Area, clamp } from "./screen/canvas.ts";
import type { Section, State } from "./state.ts";

export interface List {
  /** Its rows, without the heading. */
  area: Area;
  headingY: number;
  rows: Row[];
}

export interface Layout {
  /** Between the header and the rule above the footer. */
  body: Area;
  lists: Record<Section, List>;
  /** The column of the line between the lists and the detail. */
  divider: number;
  detail: Area;
}

const FOOTER_ROWS = 3;
const LEAST_STACK_ROWS = 3;

/** Where everything goes. Drawing and the mouse both go by this. */
export function layout(state: State): Layout {
  const { columns, rows } = state.size;
  const sidebar = state.setting.surface === "sidebar";
  const y = sidebar ? 0 : 2;
  const body = { x: 1, y, columns: Math.max(0, columns - 2), rows: Math.max(0, rows - y - FOOTER_ROWS) };
  const divider = sidebar ? columns : Math.min(columns, clamp(Math.floor(columns * 0.4), 36, 56));
  const detail = { x: divider + 3, y, columns: Math.max(0, columns - divider - 4), rows: body.rows };

  const { stack, activity } = listedRows(state);
  // Spacing goes first when room is short, and only then do the lists scroll.
  const airy = Math.max(stack.length, LEAST_STACK_ROWS) + activity.length + 5 <= body.rows;
  const stackRows = airy ? stack : stack.filter((row) => row.kind !== "spacer");
  const headingRows = airy ? 2 : 1;
  const room = Math.max(0, body.rows - 2 * headingRows - 1);
  const stackRoom = Math.max(Math.ceil(room * 0.6), room - activity.length);
  const stackHeight = Math.min(stackRoom, Math.max(stackRows.length, LEAST_STACK_ROWS));
  const list = (headingY: number, height: number, listed: Row[]): List => ({
    area: { x: 0, y: headingY + headingRows, columns: divider, rows: height },
    headingY,
    rows: listed,
  });
  const lists = {
    stack: list(y, stackHeight, stackRows),
    activity: list(y + headingRows + stackHeight + 1, room - stackHeight, activity),
  };
  return { body, lists, divider, detail };
}
