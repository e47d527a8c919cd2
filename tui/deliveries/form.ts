import { resolve } from "node:path";
import { bold, fit, gap, type Line, span } from "../../lib/view/line.ts";
import type { ArgsOf } from "../../wire/method.ts";
import type { Methods } from "../../wire/methods/index.ts";
import { cycle, drawField, EMPTY_FIELD, edit, type Field, fieldText } from "../field.ts";
import type { Point } from "../screen/canvas.ts";
import type { Input } from "../screen/input.ts";

const CHOICES = {
  how: ["decompose", "direct", "manifest"],
  mode: ["staged", "one-shot"],
  harness: ["default", "claude-code", "codex"],
} as const;

const PLACEHOLDERS = {
  epic: "its file, from the repo's root",
  manifest: "your own briefs, as YAML or JSON",
  gate: "optional: a command that passes once the work is done",
  onto: "optional: a new bookmark, started at the trunk",
};

type Choice = keyof typeof CHOICES;
type Row = Choice | keyof typeof PLACEHOLDERS;

/** The card that starts a run. */
export interface Form {
  row: Row;
  texts: Partial<Record<Row, Field>>;
  /** `how` has no default: the choice is the person's. */
  chosen: { [Name in Choice]?: (typeof CHOICES)[Name][number] };
  problem: string | null;
}

export const NEW_FORM: Form = {
  row: "epic",
  texts: {},
  chosen: { mode: "staged", harness: "default" },
  problem: null,
};

const LABEL_COLUMNS = 14;
const isChoice = (row: Row): row is Choice => row in CHOICES;

function rowsOf({ chosen }: Form): Row[] {
  const particular: Row[] =
    chosen.how === "direct" ? ["gate"] : chosen.how === "manifest" ? ["manifest", "mode"] : ["mode"];
  return ["epic", "how", ...particular, "harness", "onto"];
}

export function editForm(form: Form, input: Input): Form {
  const { row } = form;
  const key = input.type === "key" ? input.key : "";
  if (["tab", "down"].includes(key)) return { ...form, row: cycle(rowsOf(form), row, 1) };
  if (["shift-tab", "up"].includes(key)) return { ...form, row: cycle(rowsOf(form), row, -1) };
  if (isChoice(row)) {
    if (!["left", "right", "space"].includes(key)) return form;
    const choice = cycle<string>(CHOICES[row], form.chosen[row], key === "left" ? -1 : 1);
    return { ...form, chosen: { ...form.chosen, [row]: choice }, problem: null };
  }
  const field = edit(form.texts[row] ?? EMPTY_FIELD, input);
  return field ? { ...form, texts: { ...form.texts, [row]: field }, problem: null } : form;
}

/** The request, or the form again with its cursor on what is missing. */
export function submitForm(
  form: Form,
  root: string,
): { request: ArgsOf<Methods["deliver.start"]> } | { form: Form } {
  const { how, mode, harness } = form.chosen;
  const text = (row: Row) =>
    (rowsOf(form).includes(row) && fieldText(form.texts[row] ?? EMPTY_FIELD).trim()) || undefined;
  const path = (row: Row) => text(row) && resolve(root, text(row) ?? "");
  if (!how)
    return { form: { ...form, row: "how", problem: "Choose how to build it, with space or the arrows." } };
  const needed = how === "manifest" ? "manifest" : "epic";
  if (!text(needed)) return { form: { ...form, row: needed, problem: `Name the ${needed}'s file.` } };
  const request = {
    from: how === "decompose" ? ("epic" as const) : how,
    epic: path("epic"),
    manifest: path("manifest"),
    gate: text("gate"),
    mode,
    harness: harness === "default" ? undefined : harness,
    onto: text("onto"),
    attended: true,
  };
  return { request };
}

export function drawForm(form: Form, columns: number): { lines: Line[]; caret: Point | undefined } {
  const lines: Line[] = [[bold("  New delivery")], []];
  let caret: Point | undefined;
  for (const row of rowsOf(form)) {
    const here = row === form.row;
    const label = fit(
      [span(here ? "  ▸ " : "    ", "accent"), span(row, here ? "accent" : "dim")],
      LABEL_COLUMNS,
    );
    if (isChoice(row)) {
      const option = (name: string) =>
        form.chosen[row] === name ? bold(`● ${name}`) : span(`○ ${name}`, "dim");
      lines.push([...label, ...CHOICES[row].flatMap((name) => [option(name), gap(2)])]);
    } else {
      const field = form.texts[row] ?? EMPTY_FIELD;
      const drawn = drawField(field, columns - LABEL_COLUMNS - 1);
      if (here) caret = { x: LABEL_COLUMNS + drawn.caret.x, y: lines.length };
      lines.push([
        ...label,
        ...(fieldText(field) ? (drawn.lines[0] ?? []) : [span(PLACEHOLDERS[row], "faint")]),
      ]);
    }
  }
  return { lines: [...lines, [], [gap(2), span(form.problem ?? "", "bad")]], caret };
}
