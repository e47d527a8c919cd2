import { bold, fit, gap, type Line, span, table, wrap } from "../../lib/view/line.ts";
import { textWidth } from "../../lib/view/width.ts";
import { drawField, type Field, fieldText } from "../field.ts";
import type { Hint } from "../full-view.ts";
import { keymap } from "../keymap.ts";
import { threadById } from "../rows.ts";
import type { Point } from "../screen/canvas.ts";
import { type Dialog, DRAFT_FIELDS, type Draft, type State } from "../state.ts";
import type { Card } from "./card.ts";

const CANCEL: Hint = ["esc", "Cancel"];
const BACK: Hint = ["esc", "Back"];
const LEGEND = `── in sync   ↻ pending   ◐ conflicted   ◆ waits for you
←● follows   ↓3 behind the trunk   ↑ bookmark behind head`;
const TEXT_ROWS = 6;
const LISTED_PLANS = 10;

export function cardOf(state: State, dialog: Dialog): Card {
  switch (dialog.kind) {
    case "approval":
      return {
        title: dialog.plan.title,
        tone: "warn",
        body: (columns) => ({
          lines: [
            // The border shortens a long title, and nothing of a plan may be left out.
            ...(textWidth(dialog.plan.title) > columns - 2 ? [...wrap(dialog.plan.title, columns), []] : []),
            ...(dialog.plan.requestedBy.startsWith("agent:")
              ? [[span("An agent asked for this.", "warn")], []]
              : []),
            ...dialog.plan.lines.flatMap((line) => hanging(line, columns)),
          ],
        }),
        hints: dialog.waiting
          ? [
              ["⏎", dialog.verb],
              ["x", "Decline"],
              ["esc", "Later"],
            ]
          : [["⏎", dialog.verb], CANCEL],
        top: dialog.top,
      };
    case "notice":
      return {
        title: dialog.title,
        tone: "bad",
        body: (columns) => ({
          lines: [...wrap(dialog.text, columns), ...(dialog.hint ? wrap(dialog.hint, columns, "dim") : [])],
        }),
        hints: [BACK],
        top: dialog.top,
      };
    case "busy":
      return {
        title: dialog.title,
        tone: "dim",
        body: () => ({ lines: [[span("… ", "warn"), span(dialog.step)]] }),
        hints: [["esc", "Hide"]],
      };
    case "help":
      return {
        title: "Keys",
        tone: "accent",
        leastColumns: 64,
        body: (columns) => helpBody(state, columns),
        hints: [BACK],
        top: dialog.top,
      };
    case "plans":
      return {
        title: "Plans that wait for approval",
        tone: "accent",
        body: (columns) => ({ lines: planLines(state, dialog.index, columns) }),
        hints: state.plans.length > 0 ? [["⏎", "Review"], ["j k", "Move"], BACK] : [BACK],
      };
    case "send":
      return {
        title: `Send to ${dialog.thread.name}`,
        tone: "accent",
        body: (columns) =>
          textBox(dialog.text, "It arrives at the agent's next boundary.", columns, TEXT_ROWS),
        hints: [["⏎", "Send"], ["ctrl-j", "New line"], CANCEL],
      };
    case "new": {
      const choosing = dialog.focus !== "name" && dialog.focus !== "prompt";
      const extra: Hint[] = choosing
        ? [["← →", "Choose"]]
        : dialog.focus === "prompt"
          ? [["ctrl-j", "New line"]]
          : [];
      return {
        title: `New thread in ${state.repos.find((repo) => repo.id === dialog.repoId)?.name ?? "this repo"}`,
        tone: "accent",
        leastColumns: 58,
        body: (columns) => draftBody(state, dialog, columns),
        hints: [["⏎", "Create"], ["tab", "Next"], ...extra, CANCEL],
      };
    }
  }
}

/** Later rows are indented, so that each line of a plan stands apart. */
function hanging(text: string, columns: number): Line[] {
  if (textWidth(text) <= columns) return wrap(text, columns);
  return wrap(text, columns - 2).map((row, i) => (i ? [gap(2), ...row] : row));
}

function textBox(field: Field, placeholder: string, columns: number, rows: number) {
  const { lines, caret } = drawField(field, columns, rows);
  const shown = fieldText(field) ? lines : [[span(placeholder, "faint")]];
  return {
    lines: Array.from({ length: Math.max(shown.length, Math.ceil(rows / 2)) }, (_, i) => shown[i] ?? []),
    caret,
  };
}

const LABEL_COLUMNS = 11;

function draftBody(state: State, draft: Draft, columns: number) {
  const room = columns - LABEL_COLUMNS;
  const choice = (chosen: string, all: readonly string[]): Line =>
    all.flatMap((each) => (each === chosen ? [bold(`● ${each}  `, "info")] : [span(`○ ${each}  `, "dim")]));
  const parent = threadById(state, draft.follows);
  const values: Record<Draft["focus"], { lines: Line[]; caret?: Point }> = {
    name: textBox(draft.name, "taken from the prompt", room, 1),
    prompt: textBox(draft.prompt, "what the agent is to do", room, TEXT_ROWS),
    follows: {
      lines: [
        parent ? [span("←● ", "accent"), bold(parent.name, "info")] : [span("nothing: starts at the trunk")],
      ],
    },
    harness: { lines: [choice(draft.harness, state.setting.harnesses)] },
    sidebar: { lines: [choice(draft.sidebar ? "yes" : "no", ["no", "yes"])] },
  };
  const body: { lines: Line[]; caret?: Point } = { lines: [] };
  for (const name of DRAFT_FIELDS) {
    const { lines, caret } = values[name];
    const focused = name === draft.focus;
    if (focused && caret) body.caret = { x: LABEL_COLUMNS + caret.x, y: body.lines.length + caret.y };
    const label = [focused ? bold(`▸ ${name}`, "accent") : span(`  ${name}`, "dim")];
    body.lines.push(...lines.map((line, i) => [...fit(i === 0 ? label : [], LABEL_COLUMNS), ...line]));
  }
  return body;
}

function planLines(state: State, index: number, columns: number): Line[] {
  if (state.plans.length === 0) return [[span("no plan waits", "dim")]];
  const cursor = Math.min(index, state.plans.length - 1);
  const lines = state.plans.map((plan, i): Line => {
    const line = fit([span(i === cursor ? "▸ " : "  ", "accent"), span(plan.title)], columns);
    return i === cursor ? line.map((part) => ({ ...part, mark: "cursor" })) : line;
  });
  const top = Math.max(0, cursor - LISTED_PLANS + 1);
  return lines.slice(top, top + LISTED_PLANS);
}

function helpBody(state: State, columns: number): { lines: Line[] } {
  const bound = keymap(state).map((binding): Hint => [binding.label ?? binding.keys[0] ?? "", binding.help]);
  const cells = [...(state.view?.hints() ?? []), ...bound].map(([key, does]) => [
    [bold(key, "accent")],
    [span(does)],
  ]);
  const half = Math.ceil(cells.length / 2);
  const paired = cells.slice(0, half).map((left, i) => [...left, [gap(0)], ...(cells[half + i] ?? [])]);
  const keys = table(columns < 68 || cells.length < 10 ? cells : paired);
  const showsRows = state.setting.surface === "overlay" && state.cursorId && !state.view && !state.reader;
  return { lines: showsRows ? [...keys, [], ...wrap(LEGEND, columns, "dim")] : keys };
}
