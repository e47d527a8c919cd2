import fc from "fast-check";
import { expect, test } from "vitest";
import { age } from "../../lib/view/badges.ts";
import { statusLines } from "../../lib/view/detail.ts";
import { terseDiff } from "../../lib/view/diff.ts";
import { clip, fit, lineText, lineWidth, span, wrap } from "../../lib/view/line.ts";
import { listLines } from "../../lib/view/list.ts";
import { logLines } from "../../lib/view/log.ts";
import { paint } from "../../lib/view/theme.ts";
import { textWidth } from "../../lib/view/width.ts";
import { ago, NOW, summary } from "../support/summaries.ts";

const shown = (lines) => `\n${paint(lines, { color: false })}`;
const pr = { number: 143, state: "ready", ci: "green", url: "https://example.com/143" } as const;
const threads = [
  summary("skel", { agent: "working", behindTrunk: 2, description: "Scaffold navigation", pr }),
  summary("auth", { follows: "skel", cascade: "pending", checkpoint: "behind", lastActivity: ago(13_260) }),
  summary("検索", { follows: "skel", cascade: "conflicted", agent: "blocked", remoteUpdatePending: true }),
  summary("old", { lifecycle: "Closed" }),
  summary("broken", { lifecycle: "CreateFailed" }),
];

test("kk ls tells every state without colour", () => {
  expect(shown(listLines(threads, { now: NOW, currentId: "auth" }))).toMatchInlineSnapshot(`
    "
       THREAD  CASCADE       AGENT           FOLLOWS  PR                      AGE    DESCRIPTION
       skel    ── in sync    ● working       ↓2       #143 ready  ✓ ci green  34s    Scaffold navigation
    ▸  auth ↑  ↻ pending     ○ idle          ←● skel                          3h41m
       検索    ◐ conflicted  ◐ blocked       ←● skel  remote update pending   34s
       old                   □ Closed                                         34s
       broken  ── in sync    ! CreateFailed                                   34s
    "
  `);
});

test("kk log draws the current stack straight, and the rest as branches", () => {
  const revision = { changeId: "kxqpmnztuv", commitId: "0a1b2c3d4e", empty: false, conflict: false };
  const revisions = {
    auth: [
      { ...revision, head: true, empty: true, description: "" },
      { ...revision, head: false, description: "Add login" },
    ],
  };
  const options = { now: NOW, trunk: "main", currentId: "auth", revisions };
  expect(shown(logLines(threads, options))).toMatchInlineSnapshot(`
    "
    ●─auth ▸            ↻ pending     ○               ←● ↑
    │ @ kxqpmnzt 0a1b2c3d (empty) (no description)
    │ ○ kxqpmnzt 0a1b2c3d Add login
    │ ●─検索            ◐ conflicted  ◐               ←●    remote update pending
    ├─╯
    ●─skel      [#143]  ── in sync    ●               ↓2    "Scaffold navigation"
    │ ●─old                           □ Closed
    ├─╯
    │ ●─broken          ── in sync    ! CreateFailed
    ├─╯
    ●─main
    "
  `);
  expect(
    shown(logLines(threads.slice(0, 2), { now: NOW, trunk: "main", wide: true })),
  ).toMatchInlineSnapshot(`
    "
    ●─auth          ↻ pending   ○ idle     ←● ↑                     3h41m
    ●─skel  [#143]  ── in sync  ● working  ↓2    ready  ✓ ci green  34s    "Scaffold navigation"
    ●─main
    "
  `);
});

test("kk status names the chain and what waits", () => {
  expect(
    shown(statusLines(threads[2], { now: NOW, home: "/code", trunk: "main", threads })),
  ).toMatchInlineSnapshot(`
    "
    shop/検索  claude-code
    head        01234567
    checkpoint  current
    bookmark    検索
    cascade     ◐ conflicted
    agent       ◐ blocked  34s
    pr          —
    follows     skel → main
    workspace   ~/shop-kiki-検索
    waiting     remote update pending
                kk approve
    "
  `);
});

test.each([
  ["größe", 5],
  ["e\u0301", 1],
  ["日本語", 6],
  ["\u1112\u1161\u11ab", 2],
  ["👍🏽", 2],
  ["👩‍👩‍👧‍👦", 2],
  ["🇩🇪", 2],
  ["❤️", 2],
  ["a\u200bb", 2],
  ["── ↻ ◐ ○ ● ✓ … □ ←● ▸ ↑ ⏎", 25],
  ["👩‍👩‍👧‍👦".repeat(100), 200],
])("%j is %i columns wide", (text, width) => {
  expect(textWidth(text)).toBe(width);
});

test("ages", () => {
  const ages = [-5, 59, 60, 3599, 3600, 86_399, 86_400].map((seconds) => age(ago(seconds), NOW));
  expect(ages).toEqual(["0s", "59s", "1m", "59m", "1h00m", "23h59m", "1d"]);
});

const anyText = fc.oneof(
  fc.string({ unit: "binary", size: "+1" }),
  fc.string({ unit: "grapheme", size: "+1" }),
);

test("any text fits its columns, and holds no control character", () => {
  const property = fc.property(anyText, fc.integer({ min: 4, max: 60 }), (text, columns) => {
    expect(lineWidth(fit([span(text)], columns))).toBe(columns);
    for (const line of wrap(text, columns)) {
      expect(lineWidth(line)).toBeLessThanOrEqual(columns);
      expect(lineText(line)).not.toMatch(/\p{Cc}/u);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
});

test("wrapping leaves out nothing but spaces", () => {
  const property = fc.property(
    fc.string({ size: "+2" }),
    fc.integer({ min: 1, max: 40 }),
    (text, columns) => {
      expect(wrap(text, columns).map(lineText).join("").replaceAll(" ", "")).toBe(text.replaceAll(" ", ""));
    },
  );
  fc.assert(property, { seed: 5, numRuns: 300 });
});

test("a line of megabytes is shortened to its columns", () => {
  expect(lineText(clip([span("語".repeat(2_000_000))], 8))).toBe("語語語…");
});

test("a terse diff drops each file's header, and no content that looks like one", () => {
  const hunk = ["@@ -1,2 +1,2 @@", " a\rindex 1", "--- a/x", "+++ b/x", "@@ -9 +9 @@"];
  const diff = ["diff --git a/x b/x", "index 1..2 100644", "--- a/x", "+++ b/x", ...hunk, ""].join("\n");
  expect(terseDiff(diff)).toEqual(["diff --git a/x b/x", ...hunk]);
});
