import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { lintManifest } from "../../../lib/model/deliver/lint.ts";
import { describeProblem } from "../../../lib/model/deliver/types.ts";

const CLEAN = `coverage_note: both halves
briefs:
  - id: schema
    brief: |
      Add the table.
      Then index it.
    gate_command: test -f schema.sql
    scope: [db/**]
  - id: api
    brief: Serve the table.
    gate_command: test -f api.js
    deps: [schema]
    risk: high
`;
const problems = (text) => lintManifest(text).problems.map(describeProblem);
const one = (fields) => `briefs:\n  - id: a\n    brief: long enough text\n${fields.replace(/^/gm, "    ")}\n`;
const many = (count) =>
  Array.from({ length: count }, (_, i) => ({
    id: `b${i}`,
    brief: "long enough text",
    gate_command: "false",
    deps: i ? [`b${i - 1}`] : [],
  }));

describe("reads a manifest as people and models write it", () => {
  const { manifest } = lintManifest(CLEAN);

  test("a clean one", () => {
    expect(manifest).toMatchObject({
      coverageNote: "both halves",
      briefs: [
        {
          id: "schema",
          brief: "Add the table.\nThen index it.",
          gate: "test -f schema.sql",
          scope: ["db/**"],
        },
        { id: "api", deps: ["schema"], risk: "high" },
      ],
    });
  });

  const asJson = {
    coverage_note: "both halves",
    briefs: manifest.briefs.map(({ gate, acceptance, ...rest }) => ({ ...rest, gate_command: gate })),
  };
  test.each(
    Object.entries({
      "BOM and CRLF": `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`,
      "CR alone": CLEAN.replaceAll("\n", "\r"),
      "comments and document marks": `# plan\n---\n${CLEAN.replace("[schema]", "[schema] # first")}---\n`,
      "the other spellings": CLEAN.replaceAll("gate_command", "test_plan")
        .replaceAll(" brief:", " agent_brief:")
        .replace("deps", "depends_on"),
      "other letter case": CLEAN.replace("briefs", "Briefs")
        .replace("deps", "dependsOn")
        .replace("high", "High"),
      "one text for a list": CLEAN.replace("[schema]", "schema").replace("[db/**]", "db/**"),
      "extra keys": `owner: {team: 7}\n${CLEAN}    estimate: 3\n`,
      "anchors and merge keys": `x: &risky {risk: high, gate_command: other}\n${CLEAN}`
        .replace("    risk: high", "    <<: *risky")
        .replace("id: schema", "id: &first schema")
        .replace("[schema]", "[*first]"),
      "JSON with tabs": JSON.stringify(asJson, null, "\t"),
    }),
  )("%s", (_, text) => {
    expect(lintManifest(text)).toEqual({ manifest, ids: ["schema", "api"], problems: [] });
  });

  test("the first spelling wins, wherever it stands", () => {
    const [brief] = lintManifest(one("test_plan: second\ngate_command: first\ndepends_on: [x]\ndeps: []"))
      .manifest.briefs;
    expect(brief).toMatchObject({ gate: "first", deps: [] });
  });

  test("a scalar stays as it was typed", () => {
    const [brief] = lintManifest(one("gate_command: false\ntitle: 1.10")).manifest.briefs;
    expect(brief).toMatchObject({ gate: "false", title: "1.10" });
  });

  test("a thousand briefs may share an anchor", () => {
    const briefs = many(1000).map(({ id }) => `  - {<<: *base, id: ${id}}\n`);
    const text = `base: &base {brief: long enough text, gate_command: "false"}\nbriefs:\n${briefs.join("")}`;
    expect(lintManifest(text).manifest.briefs).toHaveLength(1000);
  });
});

test("every problem is reported at once, each with its line", () => {
  expect(
    problems(`briefs:
  - id: Bad_Id
    brief: short
    risk: extreme
  - id: a
    brief: long enough text
    gate_command: ""
    deps: [b, ghost]
    scope:
      - /etc/**
      - ../up
      - src/**
    acceptance: []
  - {id: b, brief: long enough text, gate_command: x, deps: [c]}
  - {id: c, brief: long enough text, gate_command: x, deps: [a]}
  - {id: c, brief: long enough text, gate_command: x}
  - {id: self, brief: long enough text, gate_command: x, deps: [self]}
  - just text
  - {brief: long enough text, gate_command: x}
`),
  ).toMatchInlineSnapshot(`
    [
      "line 2: Bad_Id: the id "Bad_Id" must start with a-z, and hold only a-z, 0-9 and -",
      "line 2: Bad_Id: gate_command is missing",
      "line 3: Bad_Id: brief is too short: it needs 10 characters or more",
      "line 4: Bad_Id: risk is "extreme"; it must be low, medium or high",
      "line 7: a: gate_command is empty",
      "line 8: a: unknown dependency "ghost": no brief has that id",
      "line 8: a: dependency cycle: a -> b -> c -> a",
      "line 10: a: the scope "/etc/**" must be relative to the repo",
      "line 11: a: the scope "../up" must stay inside the repo, with no ".."",
      "line 13: a: acceptance is empty; fill it or leave it out",
      "line 16: c: duplicate id "c": line 15 has it already",
      "line 17: self: dependency cycle: self -> self",
      "line 18: a brief must be a mapping with id, brief and gate_command",
      "line 19: id is missing",
    ]
  `);
});

test.each([
  ["", /line 1: the manifest is empty/],
  ["- id: a", /line 1: .*no "briefs:" list/],
  ["\nbriefs: []", /line 2: .*one brief or more/],
  [one("gate_command: ! grep -q old file"), /line 4: a: gate_command starts with "!"/],
  [one("gate_command: [ -f x ]"), /line 4: a: .*not a list.*quotes/],
  [one("gate_command: echo a: b"), /line 4: not valid YAML.*quotes/],
  [one("gate_command: x\nscope: *.ts"), /line 5: \*\.ts names no anchor.*quotes/],
  [one("gate_command: x\nscope: ['{src,/etc}/a']"), /line 5: .*must be relative/],
  [one("gate_command: x\nscope: ['{..,a}/b']"), /line 5: .*inside the repo/],
  [one("gate_command: x\nscope: ['src\\auth']"), /line 5: .*separate folders with \//],
  [one("gate_command: x\ngate_command: y"), /line 5: the key "gate_command" appears twice/],
  [one("gate_command: x\ndeps: b, c"), /line 5: .*write several as a list/],
  [`${CLEAN}---\n${CLEAN}`, /line 14: a second document/],
  ['{"briefs": [\n{"id": "a"\n', /line 2: not valid YAML or JSON/],
])("names the line and the cause in %j", (text, expected) => {
  expect(problems(text)).toEqual([expect.stringMatching(expected)]);
});

describe("limits", () => {
  const laughs = Array.from({ length: 30 }, (_, i) => `l${i + 1}: &l${i + 1} [${`*l${i},`.repeat(9)}]\n`);
  test.each([
    ["over 5 MB", `${CLEAN}#${"x".repeat(5 * 1024 * 1024)}`, /over 5 MB/],
    ["1,001 briefs", JSON.stringify({ briefs: many(1001) }), /more than 1,000 briefs/],
    // The syntax error at the end shows that the rest was not read.
    ["50,000 briefs", `briefs:\n${"- id: a\n".repeat(50_000)}"`, /line 100\d: .*more than 1,000 briefs/],
    ["nested aliases", `l0: &l0 lol\n${laughs.join("")}${CLEAN}`, /without bound/],
    ["an alias inside its anchor", `x: &x [*x]\n${CLEAN}`, /without bound/],
    ["deep nesting", `briefs: ${"[".repeat(100_000)}`, /levels deep/],
  ])("%s is refused", (_, text, expected) => {
    expect(problems(text)).toEqual([expect.stringMatching(expected)]);
  });

  test("a chain of 1,000 briefs is read", () => {
    expect(lintManifest(JSON.stringify({ briefs: many(1000).reverse() })).ids).toHaveLength(1000);
  });
});

test("a damaged manifest gives a manifest or a problem, and never throws", () => {
  const splice = fc.tuple(
    fc.nat(CLEAN.length),
    fc.nat(12),
    fc.string({ unit: fc.constantFrom(..."&*!<:-[]{}\"'|>#?%, \n\ta") }),
  );
  fc.assert(
    fc.property(fc.array(splice, { maxLength: 4 }), (splices) => {
      const text = splices.reduce((t, [at, cut, put]) => t.slice(0, at) + put + t.slice(at + cut), CLEAN);
      const lint = lintManifest(text);
      expect(lint.manifest === null).toBe(lint.problems.length > 0);
      for (const { line } of lint.problems) expect(line).toBeGreaterThan(0);
    }),
    { seed: 7, numRuns: 1500 },
  );
});
