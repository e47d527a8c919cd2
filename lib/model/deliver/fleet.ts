import type { Revision } from "../repo-view.ts";
import { chainLengths } from "./graph.ts";
import { scopesOverlap } from "./scope.ts";
import type { Brief, Trouble } from "./types.ts";

/** What is being done for a brief. Each step is safe to repeat. */
export type Step = "creating" | "proving" | "prompting" | "working" | "gating" | "merging" | "closing";
export type BriefState = "waiting" | "making" | "merging" | "shipped" | "needs-human";

export interface Progress {
  id: string;
  /** Null before the brief starts, and once its thread is closed. */
  step: Step | null;
  thread: { id: string; name: string } | null;
  /** The target's commit that the thread's work sits on. */
  base: Revision | null;
  /** Files that setup or the gate made and the agent has not touched, as of commit `at`. They are not shipped. */
  litter: { paths: string[]; at: string } | null;
  /** The commit that the target was about to move to. After a crash it tells whether the brief shipped. */
  landing: string | null;
  /** How many times the agent was given the work. */
  attempts: number;
  /** Failures since the start, or since a person last resumed it. */
  failures: number;
  /** What the agent is told next. */
  setback: string | null;
  /** Set while the brief is stopped; `step` is where it goes on. */
  trouble: Trouble | null;
  commit: string | null;
  startedAt: number | null;
  shippedAt: number | null;
}

export type BriefEvent =
  | { type: "started"; at: number }
  | { type: "created" }
  | { type: "proved" }
  | { type: "passed-too-soon" }
  | { type: "prompted" }
  | { type: "turn-ended" }
  | { type: "passed" }
  /** A failed gate, a change outside the scope or a conflict left standing: the agent's to mend. */
  | { type: "sent-back"; setback: string }
  /** A new conflict is no fault of the agent's, so it costs no attempt. */
  | { type: "conflicted"; setback: string }
  /** Someone has set the agent to work again, so its files cannot move. */
  | { type: "busy" }
  | { type: "thread-gone" }
  | { type: "shipped"; commit: string; at: number }
  | { type: "closed" }
  | { type: "stopped"; trouble: Trouble }
  | { type: "resumed" };

export function newProgress(id: string): Progress {
  const blank = { step: null, thread: null, setback: null, trouble: null, commit: null };
  const work = { base: null, litter: null, landing: null };
  return { id, ...blank, ...work, attempts: 0, failures: 0, startedAt: null, shippedAt: null };
}

export function briefState({ step, trouble, commit }: Progress): BriefState {
  if (commit) return "shipped";
  if (trouble) return "needs-human";
  if (!step) return "waiting";
  return step === "merging" ? "merging" : "making";
}

export function advanceBrief(progress: Progress, event: BriefEvent, maxAttempts: number): Progress {
  switch (event.type) {
    case "started":
      return { ...progress, step: "creating", startedAt: event.at };
    case "created":
      return { ...progress, step: "proving" };
    case "proved":
      return { ...progress, step: "prompting" };
    case "passed-too-soon": {
      const trouble = {
        error: "the gate already passes before the work, so it would prove nothing",
        next: "Make the gate stricter in the manifest, or drop the brief, then run `kk deliver resume`. Resuming with no change goes on with this gate.",
      };
      return { ...progress, step: "prompting", trouble };
    }
    case "conflicted":
      return { ...progress, step: "prompting", setback: event.setback };
    case "busy":
      return { ...progress, step: "working" };
    case "thread-gone":
      return { ...newProgress(progress.id), step: "creating", startedAt: progress.startedAt };
    case "prompted":
      return { ...progress, step: "working", attempts: progress.attempts + 1, setback: null };
    case "turn-ended":
      return { ...progress, step: "gating" };
    case "passed":
      return { ...progress, step: "merging" };
    case "sent-back": {
      const failures = progress.failures + 1;
      if (failures < maxAttempts) return { ...progress, failures, step: "prompting", setback: event.setback };
      const trouble = {
        error: `after ${failures} attempt${failures === 1 ? "" : "s"}, ${event.setback}`,
        next: `Mend it with \`kk switch ${progress.thread?.name ?? progress.id}\`, or tell its agent how, then run \`kk deliver resume\`.`,
      };
      return { ...progress, failures, step: "working", trouble };
    }
    case "shipped":
      return { ...progress, step: "closing", commit: event.commit, shippedAt: event.at };
    case "closed":
      return { ...progress, step: null };
    case "stopped":
      return { ...progress, trouble: event.trouble };
    case "resumed": {
      if (!progress.trouble) return progress;
      // The person may have finished the work themselves, so no turn of the agent's is waited for.
      const step = progress.step === "working" ? "gating" : progress.step;
      return { ...progress, step, trouble: null, failures: 0 };
    }
  }
}

export const isUnderWay = (progress: Progress) => progress.step !== null && progress.trouble === null;

/**
 * The briefs to set going now, given those that are: the ones that had begun, then those with the longest
 * chain waiting on them. A brief holds its slot and its scope until it has shipped or stopped.
 */
export function schedule(
  briefs: Brief[],
  all: Map<string, Progress>,
  going: Set<string>,
  slots: number,
): string[] {
  const isShipped = (id: string) => Boolean(all.get(id)?.commit);
  const holders = briefs.filter(({ id }) => going.has(id) && !isShipped(id));
  const chains = chainLengths(briefs);
  const rank = ({ id }: Brief) => (all.get(id)?.step ? briefs.length : 0) + (chains.get(id) ?? 0);
  const chosen: string[] = [];
  for (const brief of briefs.filter(({ id }) => !going.has(id)).sort((a, b) => rank(b) - rank(a))) {
    const progress = all.get(brief.id);
    if (!progress || progress.trouble) continue;
    if (progress.commit) {
      if (progress.step) chosen.push(brief.id);
    } else if (
      holders.length < slots &&
      brief.deps.every(isShipped) &&
      !holders.some((holder) => scopesOverlap(holder.scope, brief.scope))
    ) {
      holders.push(brief);
      chosen.push(brief.id);
    }
  }
  return chosen;
}

/** Why a fleet with nothing left to start has not shipped every brief, if it has not. */
export function fleetTrouble(all: Progress[]): Trouble | null {
  const unshipped = all.filter((progress) => !progress.commit);
  const stopped = unshipped.flatMap(({ id, trouble }) => (trouble ? [{ id, ...trouble }] : []));
  const [first] = stopped;
  if (!first) return null;
  const held = unshipped.filter((progress) => !progress.trouble).map((progress) => progress.id);
  const errors = stopped.map(({ id, error }) => `${id}: ${error}`);
  return {
    error: [...errors, ...(held.length ? [`Held back: ${held.join(", ")}`] : [])].join("\n"),
    next: first.next,
  };
}
