import fc from "fast-check";
import { expect, test } from "vitest";
import { lineText, lineWidth } from "../../lib/view/line.ts";
import { sleepMs } from "../../tui/clock.ts";
import { listedRows, threadsOf } from "../../tui/rows.ts";
import { initialState } from "../../tui/state.ts";
import { update } from "../../tui/update.ts";
import { drawOverlay } from "../../tui/views/overlay.ts";
import { drawSidebar } from "../../tui/views/sidebar.ts";
import { ago, NOW, REPO, summary } from "../support/summaries.ts";

const THREADS = [
  summary("skel", { agent: "working", behindTrunk: 2, lastActivity: ago(13_260) }),
  summary("docs", { follows: "skel", cascade: "pending", checkpoint: "behind", lastActivity: ago(400) }),
  summary("auth", { follows: "skel", agent: "working", model: "claude-opus-4-7", contextPercent: 41 }),
  summary("old", { lifecycle: "Closed" }),
];

function open({ surface = "overlay", columns = 80, rows = 24, threads = THREADS } = {}) {
  const defaults = { harnesses: ["claude-code", "shell"], defaultHarness: "shell", defaultSidebar: false };
  const setting = { surface, repoId: REPO.id, currentId: "auth", home: "/code", toastMs: 4000, ...defaults };
  const ui = {
    state: initialState(setting, { columns, rows }, NOW),
    effects: [],
    send(event, now = NOW) {
      const [state, effect] = update(ui.state, event, now);
      ui.state = state;
      if (effect) ui.effects.push(effect);
    },
    press: (...keys) => keys.map((key) => ui.send({ type: "key", key })),
    list: (threads) => ui.send({ type: "summaries", repos: [REPO], threads }),
    draw: () => (surface === "overlay" ? drawOverlay : drawSidebar)(ui.state),
    toasts: () => ui.state.toasts.map(({ lines }) => lineText(lines[0])),
    /** Good for text of one column a character. */
    screen() {
      const rowText = (strokes) =>
        strokes.reduce(
          (row, { x, line }) => row.padEnd(x).slice(0, x) + lineText(line) + row.slice(x + lineWidth(line)),
          "",
        );
      return `\n${ui
        .draw()
        .strokes.map((strokes) => rowText(strokes).trimEnd())
        .join("\n")}\n`;
    },
  };
  ui.list(threads);
  return ui;
}

const changed = (name, more) =>
  THREADS.map((thread) => (thread.name === name ? { ...thread, ...more } : thread));

test("the overlay at 80x24", () => {
  const ui = open();
  const said = (id, speaker, text) => ({ id, speaker, text, at: null, changeId: "kxqpmnztuv" });
  const entries = [
    said(1, "human", "Add login"),
    said(2, "agent", "Reading first."),
    said(3, "tool", "Read a.kt"),
  ];
  ui.send({ type: "entries", threadId: "auth", entries });
  expect(ui.screen()).toMatchInlineSnapshot(`
    "
     kiki · NAVIGATE · shop/auth                                             ?  esc

     STACK                              │  shop/auth
                                        │
     ● main                             │  bookmark    auth
     │                                  │  cascade     ── in sync
     ●─skel                   ── ● ↓2   │  agent       ● working  34s
     │                                  │  pr          —
     ├─●─docs                 ↻  ○ ←● ↑ │  follows     skel → main
     │                                  │  workspace   ~/shop-kiki-auth
     ●─auth                 ▸ ── ● ←●   │
                                        │  ─ preview · transcript ─────────────────
     ACTIVITY                           │  > human  @ kxqpmnzt
                                        │    Add login
     ● auth              working    34s │
     ○ docs              idle        6m │  ● agent  @ kxqpmnzt
     ● skel              working  3h41m │    Reading first.
                                        │    → Read a.kt
                                        │
                                        │
                                        │
     ───────────────────────────────────┴──────────────────────────────────────────
     ⏎ switch  n new  N child  d diff  t transcript  s send  p publish  x close
     shop  auth  ── in sync  claude-opus-4-7  ctx ●●●○○ 41%  last op 12s
    "
  `);
});

test("the sidebar", () => {
  expect(open({ surface: "sidebar", columns: 32, rows: 20 }).screen()).toMatchInlineSnapshot(`
    "
     STACK

     ● main
     │
     ●─skel               ── ● ↓2
     │
     ├─●─docs             ↻  ○ ←● ↑
     │
     ●─auth             ▸ ── ● ←●

     ACTIVITY

     ● auth              wrk    34s
     ○ docs              idle    6m
     ● skel              wrk  3h41m


     ──────────────────────────────
     ↑↓ ⇄ ⏎ switch · q · ?
     auth             ── in sync  ●
    "
  `);
});

test("toasts: finished, blocked, another thread's conflict, and two children caught up by one change", () => {
  const after = (threads) => {
    const ui = open();
    ui.list(threads);
    return ui.toasts();
  };
  expect(after(changed("skel", { agent: "finished" }))).toEqual(["✓ skel finished"]);
  expect(after(changed("auth", { agent: "blocked" }))).toEqual(["◐ auth blocked"]);
  expect(after(changed("docs", { cascade: "conflicted", agent: "blocked" }))).toEqual(["◐ docs conflicted"]);
  expect(after(changed("auth", { cascade: "conflicted" }))).toEqual([]);

  const ui = open();
  ui.send({ type: "caught-up", threadId: "docs", to: "one" });
  ui.send({ type: "caught-up", threadId: "auth", to: "two" });
  expect(ui.toasts()).toEqual([]);
  ui.send({ type: "caught-up", threadId: "docs", to: "two" });
  expect(ui.toasts()).toEqual(["── 2 threads brought up to date"]);
  ui.send({ type: "change", change: (state) => state }, NOW + 4000);
  expect(ui.toasts()).toEqual([]);

  for (const threadId of ["skel", "docs", "auth"]) ui.send({ type: "caught-up", threadId, to: threadId });
  expect(ui.toasts()).toEqual(["── 3 threads brought up to date"]);
});

test("the cursor stays on its thread as the list reorders, and near it when the thread goes", () => {
  const ui = open();
  ui.press("tab", "j");
  ui.list(changed("skel", { lastActivity: ago(0) }));
  expect(ui.state.cursorId).toBe("docs");
  ui.list(changed("docs", { lifecycle: "Closed" }));
  expect(ui.state.cursorId).toBe("skel");
});

test("a list of 100 scrolls to keep the cursor in view", () => {
  const ui = open({ threads: Array.from({ length: 100 }, (_, i) => summary(`t${i}`)) });
  for (const section of ["stack", "activity"]) {
    ui.press("g");
    for (let i = 0; i < 100; i++, ui.press("j")) expect(ui.screen(), section).toMatch(new RegExp(`t${i} +▸`));
    ui.press("tab");
  }
});

test("at rest the screen wakes twice a minute, and each second only while an agent works", () => {
  const quiet = summary("a", { lastActivity: ago(90), agentSince: ago(90) });
  expect(sleepMs({ ...open({ threads: [quiet] }).state, repos: [] })).toBe(30_000);
  expect(sleepMs(open().state)).toBe(1000);
});

const KEYS = [
  ..."jkgGJKtdcTnNpxis!arRAD/?qz",
  "enter",
  "tab",
  "space",
  "esc",
  "up",
  "down",
  "left",
  "backspace",
];
const place = { x: fc.nat(100), y: fc.nat(30) };
const events = fc.array(
  fc.oneof(
    { weight: 8, arbitrary: fc.record({ type: fc.constant("key"), key: fc.constantFrom(...KEYS) }) },
    fc.record({ type: fc.constant("paste"), text: fc.string({ unit: "binary" }) }),
    fc.record({ type: fc.constantFrom("click", "wheel"), by: fc.constantFrom(-3, 3), ...place }),
    fc.subarray(THREADS).map((threads) => ({ type: "summaries", repos: [REPO], threads })),
  ),
  { size: "+1" },
);

test("any inputs at any size keep the cursor on a listed thread, and draw no control character", () => {
  const property = fc.property(events, fc.nat(130), fc.nat(40), (all, columns, rows) => {
    const ui = open({ columns, rows });
    for (const event of all) {
      ui.send(event);
      const listed = threadsOf(listedRows(ui.state).stack).map(({ id }) => id);
      expect(listed.length ? listed : [null]).toContain(ui.state.cursorId);
      expect(
        ui
          .draw()
          .strokes.flat()
          .map(({ line }) => lineText(line))
          .join(""),
      ).not.toMatch(/\p{Cc}/u);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 100 });
});

test("no input makes the sidebar do anything but switch or go back to the agent", () => {
  const seen = new Set();
  const property = fc.property(events, (all) => {
    const ui = open({ surface: "sidebar", columns: 32 });
    for (const event of all) ui.send(event);
    for (const { type } of ui.effects) seen.add(type);
  });
  fc.assert(property, { seed: 5, numRuns: 200 });
  expect(seen).toEqual(new Set(["switch", "quit"]));
});

test("a merged thread is not behind the trunk, and a row says that something waits for a person", () => {
  const ui = open({ columns: 140, threads: changed("skel", { merged: true, remoteUpdatePending: true }) });
  ui.press("g");
  expect(ui.screen()).toMatch(/●─skel .* merged ◆/);
  expect(ui.screen()).not.toMatch(/↓|behind main/);
});
