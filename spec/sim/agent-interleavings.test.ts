import { describe, expect, test } from "vitest";
import { explore } from "./agent-interleavings.ts";

const oneCall = [["call"], "batch-end"];
const twoCalls = [["call", "call"], "batch-end"];
const turn = (...batches) => ["prompt", ...batches.flat(), "turn-end"];
const subagent = (...batches) => ["subagent-start", ...batches.flat(), "subagent-end"];

const both = { main: turn(oneCall, oneCall), sub: subagent(oneCall, oneCall), mode: "after-batch", moves: 1 };
const alone = { ...both, main: turn(twoCalls, oneCall), sub: [] };

const SCENARIOS = {
  "a main agent with parallel calls, and a subagent": { ...both, main: turn(twoCalls, oneCall) },
  "the barrier before each batch": { ...both, mode: "before-batch" },
  "kk sync, which takes any quiet moment": { ...both, insistent: true },
  "hooks that lose the daemon": {
    ...both,
    main: turn(twoCalls, oneCall),
    sub: subagent(oneCall),
    insistent: true,
    hooksGiveUp: true,
  },
  "two updates, with parallel calls that lose the daemon": {
    ...alone,
    moves: 2,
    insistent: true,
    hooksGiveUp: true,
  },
  "Esc at any moment": {
    ...both,
    main: turn(oneCall),
    sub: subagent(oneCall),
    insistent: true,
    escape: true,
  },
  "a harness with boundaries only between turns": {
    ...alone,
    main: [...turn([["call", "call"]]), ...turn([["call"]])],
    turnsOnly: true,
    insistent: true,
    hooksGiveUp: true,
  },
};

describe("in every interleaving, no file moves under a call and no note is missed", () => {
  test.each(Object.keys(SCENARIOS))("%s", { timeout: 300_000 }, (name) => {
    const { violation, trace, seen } = explore(SCENARIOS[name]);
    expect(violation, trace.join("\n")).toBeNull();
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(0);
  });
});

test.each([
  ["no last look", /moved/],
  ["marker after the look", /moved/],
  ["flag before the log", /moved/],
  ["no note for subagents", /no note/],
])("the search finds the planted fault: %s", (fault, violation) => {
  const hooksGiveUp = fault === "marker after the look";
  const sub = fault === "no note for subagents" ? subagent(oneCall) : [];
  expect(explore({ ...both, sub, insistent: true, hooksGiveUp, fault }).violation).toMatch(violation);
});
