import { gateVerdict, gistOf, passed } from "../../lib/model/deliver/delivery.ts";
import type { BriefStatus, DeliveryStatus } from "../../lib/model/deliver/status.ts";
import { graphRows, runHeader, runNotes } from "../../lib/view/delivery.ts";
import { bold, fit, gap, type Line, lineWidth, span, spread, wrap } from "../../lib/view/line.ts";
import type { BriefDetail } from "../../wire/methods/deliver.ts";
import { clamp, type Size } from "../screen/canvas.ts";

export interface Scene {
  run: DeliveryStatus;
  /** Such as `2/3`, when the repo has several runs. */
  place: string;
  brief: BriefStatus | undefined;
  detail: BriefDetail | undefined;
  question: string | null;
}

const MARGIN = 2;
const indented = (lines: Line[]) => lines.map((line) => [gap(MARGIN), ...line]);

function rule(title: Line, columns: number): Line {
  const start = [span("── ", "faint"), ...title, gap()];
  return [...start, span("─".repeat(Math.max(0, columns - lineWidth(start))), "faint")];
}

/** The brief's error, its gate, and what that last printed. */
export function briefLines({ brief, detail }: Scene, columns: number): { head: Line[]; output: Line[] } {
  if (!brief) return { head: [], output: [] };
  const width = columns - 2 * MARGIN;
  const gate = detail?.lastGate;
  const verdict = gate ? [span(`  gate ${gateVerdict(gate)}`, passed(gate) ? "good" : "warn")] : [];
  const head = [
    ...wrap(detail?.gateCommand ? `$ ${detail.gateCommand}` : "", width, "accent").slice(0, 3),
    ...(brief.error ? [...wrap(gistOf(brief.error), width, "bad"), ...wrap(brief.next ?? "", width)] : []),
  ];
  return {
    head: [rule([bold(brief.id), ...verdict], columns), ...indented(head)],
    output: indented(wrap(gate?.output.trimEnd() ?? "", width, "dim")),
  };
}

/** `briefAt` holds, for each line, the brief that a click there selects. */
export function drawRun(
  scene: Scene,
  { columns, rows }: Size,
  now: number,
): { lines: Line[]; briefAt: (string | undefined)[] } {
  const { run, place, question } = scene;
  const notes = question
    ? wrap(question, columns - 2 * MARGIN, "warn")
    : runNotes(
        run.briefs.some(({ error }) => error) ? { ...run, lastError: null, next: null } : run,
        columns - 2 * MARGIN,
      );
  const top = indented([
    spread(runHeader(run), [span(place, "dim")], columns - 2 * MARGIN),
    ...notes.slice(0, Math.floor(run.briefs.length ? rows / 2 : rows)),
    [],
  ]);

  const graph = graphRows(run, now);
  const { head, output } = briefLines(scene, columns);
  const room = Math.max(2, rows - top.length);
  const shown = Math.max(
    1,
    Math.floor((room - Math.min(head.length + output.length, Math.ceil(room / 2))) / 2),
  );
  const cursor = graph.findIndex(({ brief }) => brief === scene.brief);
  const first = clamp(cursor - Math.floor(shown / 2), 0, graph.length - shown);
  const visible = graph.slice(first, first + shown);
  const middle = visible.flatMap(({ brief, lines: [line, below] }) => {
    const selected = fit([span("▸ ", "accent"), ...line], columns).map((part) => ({
      ...part,
      mark: "cursor" as const,
    }));
    return brief === scene.brief ? [selected, ...indented([below])] : indented([line, below]);
  });
  const outputRows = room - middle.length - head.length;
  return {
    lines: [...top, ...middle, ...head, ...(outputRows > 0 ? output.slice(-outputRows) : [])],
    briefAt: [...top.map(() => undefined), ...visible.flatMap(({ brief }) => [brief.id, brief.id])],
  };
}
