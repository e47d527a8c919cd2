import { describe, expect, test } from "vitest";
import { DELTA, DRAFT, REVIEW } from "../../../lib/model/deliver/answers.ts";
import { applyDelta, draftText } from "../../../lib/model/deliver/draft.ts";
import { advance, newFlow } from "../../../lib/model/deliver/flow.ts";
import { lintManifest } from "../../../lib/model/deliver/lint.ts";

const start = (more = {}) => ({ type: "start", from: "epic", hasEpic: true, hasApproved: false, ...more });
const drafted = { type: "drafted", briefs: 2 };
const lintOk = { type: "linted", problems: [] };
const lintBad = { type: "linted", problems: [{ line: 3, brief: "a", message: "gate_command is missing" }] };
const accept = { type: "reviewed", review: { verdict: "accept", summary: "Sound.", questions: [] } };
const revise = {
  type: "reviewed",
  review: {
    verdict: "revise",
    summary: "A gap.",
    questions: [{ brief: null, question: "Nothing logs out." }],
  },
};
const failed = { type: "failed", trouble: { error: "API Error: 500", next: "Try again." } };
const resume = (more = {}) => ({ type: "resume", edited: false, skipReview: false, ...more });
const finish = [{ type: "approved" }, { type: "shipped" }, { type: "checked" }];

/** Plays the events, storing and loading the state between any two, and lists the stages. */
function walk(events, settings = {}) {
  let flow = newFlow({ mode: "one-shot", review: true, budget: 3, ...settings });
  let effects = [];
  const stages = events.map((event) => {
    ({ flow, effects } = advance(JSON.parse(JSON.stringify(flow)), event));
    return flow.stage;
  });
  return { flow, effects, path: stages.join(" ") };
}

describe("one-shot", () => {
  test("from an epic to done", () => {
    expect(walk([start(), drafted, lintOk, accept, ...finish]).path).toBe(
      "decomposing linting reviewing approval fleet checking done",
    );
  });

  test("a direct run goes straight to its approval", () => {
    expect(walk([start({ from: "direct" }), ...finish]).path).toBe("approval fleet checking done");
  });

  test("the user's own manifest, with and without a review", () => {
    expect(walk([start({ from: "manifest" }), lintOk, accept]).path).toBe("linting reviewing approval");
    expect(walk([start({ from: "manifest" }), lintOk], { review: false }).path).toBe("linting approval");
  });

  test("with no epic there is nothing to decompose, so a question goes to the person", () => {
    const { path, flow } = walk([start({ from: "manifest", hasEpic: false }), lintOk, revise]);
    expect(path).toBe("linting reviewing needs-human");
    expect(flow.trouble.error).toBe("The reviewer asked for changes:\nNothing logs out.");
  });

  test("the lint fails, and then passes", () => {
    const { flow, effects } = walk([start(), drafted, lintBad]);
    expect(effects).toEqual([{ type: "work", work: "decomposing" }]);
    expect(flow.feedback).toContain("line 3: a: gate_command is missing");
    expect(walk([start(), drafted, lintBad, drafted, lintOk]).flow).toMatchObject({
      stage: "reviewing",
      feedback: [],
    });
  });

  test("the review asks for changes, and then accepts", () => {
    expect(walk([start(), drafted, lintOk, revise]).flow.feedback).toContain("Nothing logs out.");
    expect(walk([start(), drafted, lintOk, revise, drafted, lintOk, accept]).path).toMatch(
      /reviewing decomposing linting reviewing approval$/,
    );
  });

  const threeRounds = [start(), drafted, lintBad, drafted, lintOk, revise, drafted, lintBad, drafted];
  test("the lint and the review spend one budget", () => {
    expect(walk([...threeRounds, lintOk, accept]).flow.stage).toBe("approval");
    expect(walk([...threeRounds, lintBad]).flow.trouble.error).toMatch(/budget of 3 is spent:\nline 3/);
    const { flow, effects } = walk([...threeRounds, lintOk, revise]);
    expect(flow.trouble.error).toMatch(/budget of 3 is spent:\nNothing logs out/);
    expect(effects).toEqual([{ type: "notify", trouble: flow.trouble }]);
  });

  test("resuming gives a new budget, or overrules the reviewer", () => {
    const spent = [...threeRounds, lintOk, revise];
    expect(walk([...spent, resume(), lintBad]).path).toMatch(/needs-human linting decomposing$/);
    expect(walk([...spent, resume({ skipReview: true }), lintOk]).path).toMatch(
      /needs-human linting approval$/,
    );
  });

  test("an edit after the approval is approved again, and no model rewrites it", () => {
    const stopped = [...reach.approval, finish[0], failed, resume({ edited: true })];
    expect(walk([...stopped, lintOk, accept]).path).toMatch(/needs-human linting reviewing approval$/);
    expect(walk([...stopped, lintBad]).flow.stage).toBe("needs-human");
  });

  test("an approved manifest leads to a delta, in later rounds too", () => {
    expect(walk([start({ hasApproved: true }), drafted, lintBad, drafted, lintOk, revise]).path).toBe(
      "redecomposing linting redecomposing linting reviewing redecomposing",
    );
  });
});

const reach = {
  decomposing: [start()],
  redecomposing: [start({ hasApproved: true })],
  linting: [start(), drafted],
  reviewing: [start(), drafted, lintOk],
  approval: [start(), drafted, lintOk, accept],
  fleet: [start({ from: "direct" }), finish[0]],
  checking: [start({ from: "direct" }), finish[0], finish[1]],
};
describe.each(Object.entries(reach))("while %s", (stage, events) => {
  test("an error stops the run with its own words, and resuming repeats the stage", () => {
    expect(walk([...events, failed]).flow).toMatchObject({ stage: "needs-human", trouble: failed.trouble });
    const { flow, effects } = walk([...events, failed, resume()]);
    expect([flow.trouble, effects]).toEqual([null, [{ type: "work", work: stage }]]);
  });

  test("a cancel stops the work, and nothing revives the run", () => {
    expect(walk([...events, { type: "cancel" }]).effects).toEqual([{ type: "abort" }]);
    for (const late of [start(), drafted, lintOk, accept, failed, resume(), ...finish]) {
      expect(walk([...events, { type: "cancel" }, late])).toMatchObject({
        flow: { stage: "cancelled" },
        effects: [],
      });
    }
  });

  test("only an approval starts the fleet", () => {
    expect(walk([...events, finish[0]]).effects.length).toBe(stage === "approval" ? 1 : 0);
  });
});

describe("staged", () => {
  const staged = (events) => walk(events, { mode: "staged" });
  const reviewed = [start(), drafted, resume(), lintOk, resume(), accept];

  test("stops after each stage", () => {
    expect(staged([...reviewed, resume(), ...finish]).path).toBe(
      "decomposing paused linting paused reviewing paused approval fleet checking done",
    );
    expect(staged(reviewed).flow.report).toEqual(["The reviewer accepted: Sound."]);
  });

  test("an edit is linted and reviewed again", () => {
    expect(staged([...reviewed, resume({ edited: true }), lintOk, resume()]).path).toMatch(
      /linting paused reviewing$/,
    );
    expect(staged([...reviewed, resume(), resume({ edited: true })]).path).toMatch(/approval linting$/);
  });

  test("going on does not refill the budget", () => {
    const round = [drafted, resume(), lintBad, resume()];
    expect(staged([start(), ...round, ...round, ...round, drafted, resume(), lintBad]).flow.stage).toBe(
      "needs-human",
    );
  });
});

const brief = (id, more = {}) => ({ id, brief: "long enough text", gate_command: "! test -f x", ...more });

describe("answers", () => {
  test.each([
    [DRAFT, undefined, /decomposer gave no answer/],
    [DRAFT, {}, /does not fit its schema: coverage_note/],
    [DRAFT, { coverage_note: "all", briefs: [] }, /briefs: must hold one brief or more/],
    [DRAFT, { coverage_note: "all", briefs: [{ id: 1 }] }, /briefs.0.id/],
    [DELTA, { coverage_note: "all", briefs: [] }, /trigger/],
    [REVIEW, "looks good", /reviewer's answer does not fit/],
    [REVIEW, { verdict: "fine", summary: "x", questions: [] }, /verdict/],
    [REVIEW, { verdict: "revise", summary: "x", questions: [] }, /revise, but not what/],
  ])("a missing or misshapen one is an error (%#)", (format, answer, expected) => {
    expect(() => format.read(answer)).toThrow(expected);
  });

  test("a draft reads back as it was given", () => {
    const draft = DRAFT.read({
      coverage_note: "all",
      briefs: [brief("a", { acceptance: [], scope: ["*.ts"], risk: null })],
    });
    expect(lintManifest(draftText(draft)).manifest.briefs).toMatchObject([
      { gate: "! test -f x", scope: ["*.ts"] },
    ]);
  });
});

describe("a delta", () => {
  const approved =
    "# ours\nbriefs:\n  - id: a\n    brief: long enough text\n    gate_command: false\n    owner: me\n";
  const delta = (...briefs) => ({
    trigger: "logout is new",
    provenance: "section 3",
    coverage_note: "b",
    briefs,
  });

  test("adds briefs, with its trigger and provenance, and keeps the rest as written", () => {
    const text = applyDelta(approved, delta(brief("b", { deps: ["a"] })), "r2");
    expect(text.startsWith(approved)).toBe(true);
    expect(text).toMatch(/run: r2\s+trigger: logout is new\s+provenance: section 3/);
    expect(lintManifest(applyDelta(text, delta(brief("c")), "r3"))).toMatchObject({
      ids: ["a", "b", "c"],
      problems: [],
    });
  });

  test("applies to JSON", () => {
    const text = applyDelta(
      JSON.stringify({ briefs: [brief("a")] }),
      delta(brief("b", { brief: "two lines,\nof text" })),
      "r2",
    );
    expect(lintManifest(text).manifest.briefs[1].brief).toBe("two lines,\nof text");
  });

  test("that would change an existing brief is refused whole", () => {
    expect(() => applyDelta(approved, delta(brief("b"), brief("a")), "r2")).toThrow(
      /would change a .* only add/,
    );
  });
});
