import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { drawGraph } from "../../../lib/model/deliver/drawing.ts";
import {
  advanceBrief,
  briefState,
  fleetTrouble,
  newProgress,
  schedule,
} from "../../../lib/model/deliver/fleet.ts";
import { outsideScope, scopesOverlap } from "../../../lib/model/deliver/scope.ts";

const brief = (id, deps = [], scope = []) => ({ id, deps, scope });
const fleetOf = (briefs, states = {}) =>
  new Map(briefs.map(({ id }) => [id, { ...newProgress(id), ...states[id] }]));
const trouble = { error: "it broke", next: "mend it" };

describe("scopes", () => {
  test.each([
    [["src/**"], ["src/.env.example", "src/a/b.ts"], ["srcs/a.ts", "README.md"]],
    [["./src/auth/", "README.md"], ["src/auth/a.ts", "README.md"], ["src/author.ts"]],
    [["src/*.{ts,js}"], ["src/a.js"], ["src/deep/a.ts"]],
    [["app/(shop)/[id]"], ["app/(shop)/[id]/page.tsx"], ["app/page.tsx"]],
    [["src/**", "!src/generated"], ["src/a.ts"], ["src/generated/a.ts"]],
    [[], ["anything"], []],
  ])("%j", (scope, inside, outside) => {
    expect(outsideScope(scope, [...inside, ...outside])).toEqual(outside);
  });

  test.each([
    ["src/**", "src/a/b.ts", true],
    ["src", "src/*.ts", true],
    ["src/a*", "src/*b", true],
    ["**/*.test.ts", "src/**", true],
    ["{a/b,c}/**", "c/d.ts", true],
    ["v1.2", "v1.2/notes.md", true],
    ["src/a/**", "src/ab/**", false],
    ["src/*.ts", "src/*.css", false],
    ["README.md", "**/*.ts", false],
    ["src/{a,b}/**", "src/c/**", false],
  ])("%s and %s overlap: %s", (a, b, expected) => {
    expect([scopesOverlap([a], [b]), scopesOverlap([b], [a])]).toEqual([expected, expected]);
  });

  test("two scopes that allow one path overlap", () => {
    const joined = (...parts) =>
      fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 3 }).map((p) => p.join("/"));
    const glob = joined("a", "b", "*", "**", "a*", "*b", "{a,b}", "?");
    fc.assert(
      fc.property(glob, glob, joined("a", "b", "ab"), (x, y, path) => {
        const allows = (scope) => outsideScope([scope], [path]).length === 0;
        return !(allows(x) && allows(y)) || scopesOverlap([x], [y]);
      }),
      { seed: 7, numRuns: 3000 },
    );
  });
});

describe("the scheduler", () => {
  test("starts the longest chain first, within the slots", () => {
    const briefs = [brief("leaf"), brief("other"), brief("root"), brief("top", ["root"])];
    expect(schedule(briefs, fleetOf(briefs), new Set(), 2)).toEqual(["root", "leaf"]);
    expect(schedule(briefs, fleetOf(briefs), new Set(["root", "leaf"]), 2)).toEqual([]);
  });

  test("a brief that has shipped frees its slot while its thread closes", () => {
    const briefs = [brief("a"), brief("b", ["a"])];
    expect(
      schedule(briefs, fleetOf(briefs, { a: { commit: "c", step: "closing" } }), new Set(["a"]), 1),
    ).toEqual(["b"]);
  });

  test("keeps overlapping scopes apart", () => {
    const briefs = [
      brief("a", [], ["src/**"]),
      brief("b", [], ["src/b.ts"]),
      brief("c", [], ["docs/**"]),
      brief("d"),
    ];
    expect(schedule(briefs, fleetOf(briefs), new Set(), 4)).toEqual(["a", "c", "d"]);
  });

  test("a stopped brief holds back only what depends on it", () => {
    const briefs = [brief("a", [], ["src/**"]), brief("b", ["a"]), brief("c", [], ["src/**"])];
    const fleet = fleetOf(briefs, { a: { step: "working", trouble } });
    expect(schedule(briefs, fleet, new Set(), 1)).toEqual(["c"]);
    fleet.get("c").commit = "c";
    expect(fleetTrouble([...fleet.values()])).toEqual({
      error: "a: it broke\nHeld back: b",
      next: "mend it",
    });
  });
});

test("a brief is sent back until its attempts are spent, and has new ones once resumed", () => {
  let progress = newProgress("a");
  const play = (...events) =>
    events.map((event) => {
      progress = advanceBrief(progress, typeof event === "string" ? { type: event } : event, 2);
      return briefState(progress);
    });
  const attempt = ["prompted", "turn-ended", { type: "sent-back", setback: "the gate failed" }];
  play("started", "created", "proved", ...attempt);
  expect(progress).toMatchObject({ step: "prompting", setback: "the gate failed" });
  expect(play(...attempt).at(-1)).toBe("needs-human");
  expect(progress.trouble.error).toBe("after 2 attempts, the gate failed");
  play("resumed", ...attempt.slice(1));
  expect(play("prompted", "turn-ended", "passed", { type: "shipped", commit: "c" }, "closed")).toEqual(
    "making making merging shipped shipped".split(" "),
  );
  expect(progress.attempts).toBe(3);
});

describe("the graph", () => {
  const draw = (briefs, lanes) =>
    drawGraph(briefs, lanes)
      .flatMap(({ node, before, after, below }) => [`${before}o${after} ${node.id}`, below.trimEnd()])
      .join("\n");

  test("draws each brief under its deps", () => {
    const briefs = [
      brief("docs", ["api", "ui"]),
      brief("db"),
      brief("api", ["db"]),
      brief("ui", ["db"]),
      brief("ci"),
    ];
    expect(`\n${draw([...briefs, brief("e2e", ["docs", "ci", "db"])])}`).toMatchInlineSnapshot(`
      "
      o      db
      │
      ├─o    api
      │ │
      ├─│─o  ui
      │ │ │
      │ o─╯  docs
      │ │
      │ │ o  ci
      │ │ │
      o─┴─╯  e2e
      "
    `);
  });

  test("cuts off lanes that do not fit", () => {
    const leaves = ["a", "b", "c", "d"];
    expect(`\n${draw([brief("all", leaves), ...leaves.map((id) => brief(id))], 2)}`).toMatchInlineSnapshot(`
      "
      o    a
      │
      │ o  b
      │ │
      │ o… c
      │ │…
      │ o… d
      │ │…
      o─┴… all
      "
    `);
  });
});
