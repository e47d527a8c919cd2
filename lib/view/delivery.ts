import { gistOf } from "../model/deliver/delivery.ts";
import { drawGraph } from "../model/deliver/drawing.ts";
import type { BriefState, Step } from "../model/deliver/fleet.ts";
import type { Stage, Work } from "../model/deliver/flow.ts";
import type { BriefStatus, DeliveryStatus } from "../model/deliver/status.ts";
import { counted, shortId } from "../model/text.ts";
import { age } from "./badges.ts";
import { bold, clip, gap, joined, type Line, span, type Tone, table, wrap } from "./line.ts";

const BRIEF: Record<BriefState, [glyph: string, tone: Tone]> = {
  waiting: ["○", "dim"],
  making: ["●", "info"],
  merging: ["↻", "warn"],
  shipped: ["✓", "good"],
  "needs-human": ["!", "bad"],
};

const STEP: Partial<Record<Step, string>> = {
  creating: "making its thread",
  proving: "checking that the gate fails",
  prompting: "agent at work",
  working: "agent at work",
  gating: "running the gate",
};

const STAGE: Record<Stage, [words: string, tone: Tone]> = {
  configuring: ["starting", "info"],
  decomposing: ["decomposing", "info"],
  redecomposing: ["writing a delta", "info"],
  linting: ["linting", "info"],
  reviewing: ["reviewing", "info"],
  paused: ["paused", "warn"],
  approval: ["waiting for approval", "warn"],
  fleet: ["shipping", "info"],
  checking: ["final check", "info"],
  done: ["done", "good"],
  "needs-human": ["needs-human", "bad"],
  cancelled: ["cancelled", "dim"],
};

const UP_NEXT: Record<Work, string> = {
  decomposing: "send it back to the decomposer",
  redecomposing: "send it back to the decomposer",
  linting: "lint it",
  reviewing: "have it reviewed",
  approval: "see the plan",
  fleet: "ship the briefs",
  checking: "run the final check",
};

export const upNext = ({ resumeAt }: DeliveryStatus) => (resumeAt ? UP_NEXT[resumeAt] : "go on");

export function runHeader(run: DeliveryStatus): Line {
  const shipped = run.briefs.filter((brief) => brief.state === "shipped").length;
  const count = run.briefs.length ? [span(`${shipped}/${run.briefs.length} shipped`, "dim")] : [];
  const target = [span("onto ", "dim"), span(run.target, "accent")];
  return joined([[bold(run.name)], [span(run.id, "dim")], [span(...STAGE[run.state])], count, target]);
}

/** What a brief is doing, or how it ended. */
export function briefNote(brief: BriefStatus): string {
  if (brief.error) return gistOf(brief.error);
  if (brief.commit) return `${shortId(brief.commit)}  ${counted(brief.attempts, "attempt")}`;
  const attempt = brief.attempts + (brief.step === "prompting" ? 1 : 0);
  return [brief.step && STEP[brief.step], attempt > 1 && `attempt ${attempt}`].filter(Boolean).join(", ");
}

/** Two lines for each brief, under the briefs that it waits for. */
export function graphRows(run: DeliveryStatus, now: number): { brief: BriefStatus; lines: [Line, Line] }[] {
  const rows = drawGraph(run.briefs);
  const until = run.endedAt ? Date.parse(run.endedAt) : now;
  const tops = table(
    rows.map(({ node, before, after }) => {
      const [glyph, tone] = BRIEF[node.state];
      const ticking = node.startedAt !== null && !node.error;
      const time = ticking
        ? age(node.startedAt ?? "", node.shippedAt ? Date.parse(node.shippedAt) : until)
        : "";
      return [
        [span(before, "faint"), span(glyph, tone), span(after, "faint"), bold(node.id)],
        [span(node.state, tone)],
        [span(time, "dim")],
        [span(briefNote(node), node.error ? "bad" : "dim")],
      ];
    }),
  );
  return rows.map(({ node, below }, i) => ({
    brief: node,
    lines: [tops[i] ?? [], [span(below, "faint"), span(node.title, "dim")]],
  }));
}

/** What the run says beyond its briefs: the last stage's findings, its error, and what to do next. */
export function runNotes(run: DeliveryStatus, columns: number): Line[] {
  const say = (text: string | null | false, tone: Tone = "plain") => (text ? wrap(text, columns, tone) : []);
  return [
    ...say(run.state === "paused" && run.report.join("\n")),
    ...say(run.waiting, "warn"),
    ...say(run.lastError, "bad"),
    ...say(run.resumeAt && run.manifest && `Manifest: ${run.manifest}`, "dim"),
    ...say(run.next),
    ...say(run.state === "done" && doneNote(run)),
  ];
}

function doneNote({ thread, target, createdAt, endedAt }: DeliveryStatus): string {
  const took = `Every gate passes on ${target}, after ${age(createdAt, Date.parse(endedAt ?? createdAt))}.`;
  return thread ? `${took} Next: \`kk publish ${thread}\` or \`kk land ${thread}\`.` : took;
}

export function runLines(run: DeliveryStatus, now: number, columns: number): Line[] {
  const graph = graphRows(run, now).flatMap(({ lines }) =>
    lines.map((line) => clip([gap(2), ...line], columns)),
  );
  const sections = [[runHeader(run)], graph, runNotes(run, columns)].filter((lines) => lines.length > 0);
  return sections.flatMap((lines, i) => (i ? [[], ...lines] : lines));
}
