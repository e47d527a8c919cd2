import type { Review } from "./answers.ts";
import { describeProblem, type Problem, type Trouble } from "./types.ts";

/** The stages that have work to do. That work is safe to repeat, which is how a run survives a crash. */
export type Work =
  "decomposing" | "redecomposing" | "linting" | "reviewing" | "approval" | "fleet" | "checking";
export type Stage = "configuring" | Work | "paused" | "done" | "needs-human" | "cancelled";
export type Mode = "staged" | "one-shot";

export interface Flow {
  stage: Stage;
  mode: Mode;
  review: boolean;
  /** How the manifest is written and, after a lint failure or a review, written again. Null without an epic. */
  author: "decomposing" | "redecomposing" | null;
  budget: number;
  rounds: number;
  /** What the decomposer has to answer in its next round. */
  feedback: string[];
  /** What the last stage found, to show to the person. */
  report: string[];
  /** Where a paused or stopped run goes on. */
  resumeAt: Work | null;
  trouble: Trouble | null;
}

export type FlowEvent =
  | { type: "start"; from: "direct" | "manifest" | "epic"; hasEpic: boolean; hasApproved: boolean }
  | { type: "drafted"; briefs: number }
  | { type: "linted"; problems: Problem[] }
  | { type: "reviewed"; review: Review }
  | { type: "approved" }
  | { type: "shipped" }
  | { type: "checked" }
  | { type: "failed"; trouble: Trouble }
  | { type: "resume"; edited: boolean; skipReview: boolean }
  | { type: "cancel" };

export type Effect = { type: "work"; work: Work } | { type: "abort" } | { type: "notify"; trouble: Trouble };

export interface Transition {
  flow: Flow;
  effects: Effect[];
}

export function newFlow(settings: Pick<Flow, "mode" | "review" | "budget">): Flow {
  const blank = { author: null, rounds: 0, feedback: [], report: [], resumeAt: null, trouble: null };
  return { ...settings, ...blank, stage: "configuring" };
}

export const hasEnded = (stage: Stage) => stage === "done" || stage === "cancelled";

/** The work that is under way in this stage, if any. */
export function workOf(stage: Stage): Work | null {
  const waits = stage === "configuring" || stage === "paused" || stage === "needs-human";
  return waits || stage === "done" || stage === "cancelled" ? null : stage;
}

/** An event that does not belong to the stage, such as a late answer after a cancel, changes nothing. */
export function advance(flow: Flow, event: FlowEvent): Transition {
  const ignored = { flow, effects: [] };
  const { stage } = flow;
  switch (event.type) {
    case "start": {
      if (stage !== "configuring") return ignored;
      if (event.from === "direct") return begin(flow, "approval");
      if (event.from === "manifest")
        return begin({ ...flow, author: event.hasEpic ? "decomposing" : null }, "linting");
      const author = event.hasApproved ? "redecomposing" : "decomposing";
      return begin({ ...flow, author }, author);
    }
    case "drafted": {
      if (stage !== "decomposing" && stage !== "redecomposing") return ignored;
      const briefs = `${event.briefs} brief${event.briefs === 1 ? "" : "s"}`;
      const report = [`The decomposer ${stage === "decomposing" ? "wrote" : "added"} ${briefs}.`];
      return proceed({ ...flow, feedback: [], report }, "linting");
    }
    case "linted":
      if (stage !== "linting") return ignored;
      if (event.problems.length > 0)
        return refine(flow, "The lint failed", event.problems.map(describeProblem));
      return proceed({ ...flow, report: ["The lint passed."] }, flow.review ? "reviewing" : "approval");
    case "reviewed": {
      if (stage !== "reviewing") return ignored;
      const { verdict, summary, questions } = event.review;
      const points = questions.map(({ brief, question }) => (brief ? `${brief}: ${question}` : question));
      if (verdict === "revise") return refine(flow, "The reviewer asked for changes", points);
      return proceed({ ...flow, report: [`The reviewer accepted: ${summary}`, ...points] }, "approval");
    }
    case "approved":
      // From here on only a person changes the manifest.
      return stage === "approval" ? begin({ ...flow, author: null, report: [] }, "fleet") : ignored;
    case "shipped":
      return stage === "fleet" ? begin(flow, "checking") : ignored;
    case "checked":
      return stage === "checking" ? { flow: { ...flow, stage: "done" }, effects: [] } : ignored;
    case "failed": {
      const work = workOf(stage);
      return work ? stop(flow, work, event.trouble) : ignored;
    }
    case "resume": {
      const work = stage === "approval" ? stage : flow.resumeAt;
      if (!work) return ignored;
      const rounds = stage === "needs-human" ? 0 : flow.rounds;
      const resumed = { ...flow, rounds, review: flow.review && !event.skipReview };
      const overruled = event.skipReview && (work === "reviewing" || flow.feedback.length > 0);
      return begin(resumed, event.edited || overruled ? "linting" : work);
    }
    case "cancel":
      if (hasEnded(stage)) return ignored;
      return {
        flow: { ...flow, stage: "cancelled", resumeAt: null, trouble: null },
        effects: [{ type: "abort" }],
      };
  }
}

function begin(flow: Flow, work: Work): Transition {
  return { flow: { ...flow, stage: work, resumeAt: null, trouble: null }, effects: [{ type: "work", work }] };
}

function proceed(flow: Flow, work: Work): Transition {
  return flow.mode === "staged"
    ? { flow: { ...flow, stage: "paused", resumeAt: work }, effects: [] }
    : begin(flow, work);
}

function stop(flow: Flow, resumeAt: Work, trouble: Trouble): Transition {
  return {
    flow: { ...flow, stage: "needs-human", resumeAt, trouble },
    effects: [{ type: "notify", trouble }],
  };
}

/** The lint and the reviewer draw on one budget. */
function refine(flow: Flow, finding: string, points: string[]): Transition {
  if (flow.author && flow.rounds < flow.budget) {
    const report = [`${finding}:`, ...points];
    return proceed({ ...flow, rounds: flow.rounds + 1, feedback: report, report }, flow.author);
  }
  const spent = flow.author ? `, and the refine budget of ${flow.budget} is spent` : "";
  const overrule = flow.stage === "reviewing" ? "; `--no-review` overrules the reviewer" : "";
  return stop({ ...flow, report: [] }, "linting", {
    error: [`${finding}${spent}:`, ...points].join("\n"),
    next: `Edit the manifest, then run \`kk deliver resume\`${overrule}.`,
  });
}
