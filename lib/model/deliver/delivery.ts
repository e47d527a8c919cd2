import { counted, firstLine, plainText } from "../text.ts";
import { briefState, newProgress, type Progress } from "./fleet.ts";
import type { Flow } from "./flow.ts";
import type { DeliveryStatus } from "./status.ts";
import { type Brief, headline } from "./types.ts";

/** One run of `kk deliver`, as it is stored. */
export interface Delivery {
  id: string;
  name: string;
  /** The epic's path, which ties the runs of one epic together. */
  epic: string | null;
  /** The manifest that the run works on: the user's own file, or a draft under KIKI_HOME. Null in a direct run. */
  manifest: string | null;
  /** Of the manifest as kiki last wrote or linted it. Any other digest means that a person has edited it. */
  digest: string | null;
  /** The earlier run whose approved manifest this one adds to. */
  extends: string | null;
  target: string;
  /** The target is a bookmark that the run makes, and that becomes a thread at the end. */
  ownsTarget: boolean;
  /** Where a target of the run's own starts, if not at the trunk: on what an earlier run shipped. */
  startsAt: string | null;
  gateWorkspace: string;
  harness: string;
  harnessArgs: string[];
  /** Who decomposes and reviews: the same harness, unless that one has no model. */
  planner: { name: string; args: string[] };
  parallel: number;
  attempts: number;
  gateTimeoutSeconds: number;
  flow: Flow;
  /** The plan that waits for approval. */
  planId: string | null;
  approvedAt: number | null;
  /** What the run waits for, other than its own work. */
  waiting: string | null;
  /** Chosen ahead, so that a crash cannot lead to a second thread. */
  resultThreadId: string;
  resultThread: string | null;
  createdAt: number;
  endedAt: number | null;
}

export interface Job {
  brief: Brief;
  progress: Progress;
}

/** The jobs of a manifest that was read again. A brief keeps its progress, but a new gate has yet to be proved. */
export function jobsFor(briefs: Brief[], earlier: Job[]): Job[] {
  const known = new Map(earlier.map((job) => [job.brief.id, job]));
  return briefs.map((brief) => {
    const job = known.get(brief.id);
    if (!job) return { brief, progress: newProgress(brief.id) };
    const { progress } = job;
    const unproved =
      brief.gate !== job.brief.gate && progress.step === "prompting" && progress.attempts === 0;
    return { brief, progress: unproved ? { ...progress, step: "proving" } : progress };
  });
}

export interface GateRun {
  when: "before the work" | "after the work" | "on the rebased commit" | "on the final tip";
  code: number;
  timedOut: boolean;
  /** The end of what it printed. */
  output: string;
}

export const passed = (gate: GateRun) => gate.code === 0 && !gate.timedOut;

export function gateVerdict(gate: GateRun): string {
  if (gate.timedOut) return `ran out of time ${gate.when}`;
  return gate.code === 0 ? `passed ${gate.when}` : `failed ${gate.when} (exit ${gate.code})`;
}

const REPORTED_CHARACTERS = 3000;
const REPORTED_LINES = 60;
const BEFORE_OUTPUT = ". Its output ends:";

/** Short enough to travel as a message to any harness. */
export function gateReport(gate: GateRun): string {
  const output = gate.output
    .trimEnd()
    .slice(-REPORTED_CHARACTERS)
    .split("\n")
    .slice(-REPORTED_LINES)
    .join("\n");
  return `the gate ${gateVerdict(gate)}${output ? `${BEFORE_OUTPUT}\n${output}` : ", and printed nothing."}`;
}

/** An error in one line, without the gate's output that it may quote. */
export const gistOf = (error: string) => firstLine(error).replace(BEFORE_OUTPUT, "");

export function commitMessage(brief: Brief, delivery: Delivery): string {
  const body = delivery.manifest ? `${brief.brief}\n\n` : "";
  return `${headline(brief)}\n\n${body}Brief: ${brief.id}\n`;
}

export function planLines(delivery: Delivery, jobs: Job[]): string[] {
  const fresh = jobs.filter(({ progress }) => !progress.commit).length;
  const agent = [delivery.harness, ...delivery.harnessArgs].join(" ");
  const bookmark = delivery.ownsTarget ? "the new bookmark" : "the bookmark";
  const briefLines = ({ brief, progress }: Job) => {
    const after = brief.deps.length ? ` (after ${brief.deps.join(", ")})` : "";
    const gate = brief.gate?.split("\n") ?? ["none"];
    return [
      `  ${brief.id}: ${headline(brief)}${progress.commit ? " (shipped earlier; only its gate runs)" : after}`,
      ...gate.map((line, i) => `    ${i ? "     " : "gate:"} ${line}`),
    ];
  };
  return [
    `${counted(fresh, "brief")}, made by ${agent}, at most ${delivery.parallel} at once.`,
    ...jobs.flatMap(briefLines),
    "Each gate is a shell command that runs as you.",
    `Each brief that passes moves ${bookmark} ${delivery.target}, and its thread is then closed.`,
    "Nothing is pushed.",
  ].map(plainText);
}

export function deliveryStatus(delivery: Delivery, jobs: Job[]): DeliveryStatus {
  const { id, name, epic, manifest, target, flow, planId, waiting, resultThread } = delivery;
  const time = (at: number | null) => (at === null ? null : new Date(at).toISOString());
  return {
    id,
    state: flow.stage,
    target,
    lastError: flow.trouble?.error ?? null,
    briefs: jobs.map(({ brief, progress }) => ({
      id: brief.id,
      state: briefState(progress),
      thread: progress.thread?.name ?? null,
      commit: progress.commit,
      error: progress.trouble?.error ?? null,
      next: progress.trouble?.next ?? null,
      title: headline(brief),
      deps: brief.deps,
      step: progress.step,
      threadId: progress.thread?.id ?? null,
      attempts: progress.attempts,
      startedAt: time(progress.startedAt),
      shippedAt: time(progress.shippedAt),
    })),
    next: flow.trouble?.next ?? null,
    name,
    epic,
    manifest,
    report: flow.report,
    resumeAt: flow.resumeAt,
    planId,
    waiting,
    thread: resultThread,
    createdAt: new Date(delivery.createdAt).toISOString(),
    endedAt: time(delivery.endedAt),
  };
}
