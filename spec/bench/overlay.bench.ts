import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { installAgents } from "../support/agents.ts";
import { openOverlay, recordOf } from "../support/overlay.ts";
import { claudeLine } from "../support/records.ts";
import { KK, sandbox, until } from "../support/sandbox.ts";
import type { Terminal } from "../support/terminal.ts";
import { median, nodeStart, populatedRepo, report, SIZE, sideBySide, timedCommand } from "./frame.ts";

const FRAME_END = "\x1b[?2026l";
const SCREEN = { cols: 200, rows: 50 };

/** When the terminal next receives this. */
function arrival({ pty }: Terminal, wanted: string): Promise<number> {
  let received = "";
  return new Promise((resolve) => {
    const listener = pty.onData((data) => {
      received += data;
      if (!received.includes(wanted)) return;
      resolve(performance.now());
      listener.dispose();
    });
  });
}

async function keyToRepaint(ui: Terminal, keys: string[]): Promise<number> {
  const samples: number[] = [];
  for (const key of keys) {
    const painted = arrival(ui, FRAME_END);
    const start = performance.now();
    ui.type(key);
    samples.push((await painted) - start);
    await sleep(20);
  }
  return median(samples);
}

/** Of all its threads, to the nanosecond. Linux only. */
function cpuMs(pid: number): number {
  const times = readdirSync(`/proc/${pid}/task`).map((task) =>
    readFileSync(`/proc/${pid}/task/${task}/schedstat`, "utf8"),
  );
  return times.reduce((sum, line) => sum + Number(line.split(" ")[0]), 0) / 1e6;
}

test("first paint, a jj operation until it shows, and rest", async () => {
  const box = sandbox();
  const { repo, threads } = await populatedRepo(box);
  const [parent] = threads;
  const launch = async (wanted: string, program: string, ...args: string[]) => {
    const start = performance.now();
    const terminal = parent.terminal(program, ...args, SCREEN);
    const ms = (await arrival(terminal, wanted)) - start;
    if (program === KK) terminal.press("q");
    await terminal.exited;
    return ms;
  };
  const starts = await sideBySide({
    overlay: () => launch(FRAME_END, KK),
    // What it costs this process to start any program in a terminal.
    nothing: () => launch("up", "echo", "up"),
    node: () => nodeStart(repo),
  });
  const node = { what: "node -e 0", value: starts.node };
  report({ what: "Overlay, first paint", value: starts.overlay - starts.nothing, baseline: node, target: 4 });

  const ui = await openOverlay(parent, SCREEN);
  const operation = await sideBySide(
    {
      async shown(round) {
        for (const name of ["t1", "t2", "t3"]) await repo.kk("sync", name);
        await ui.lacks("↻");
        await sleep(300);
        parent.write("round.txt", `${round}\n`);
        const pending = arrival(ui, "↻");
        await parent.jj("commit", "-m", `Round ${round}`);
        const template = 'time.end().format("%s%3f")';
        const seenAt = performance.timeOrigin + (await pending);
        // From the moment that jj itself recorded: the first operation of this command is its snapshot.
        const ends = await parent.jj(
          "op",
          "log",
          "--ignore-working-copy",
          "--no-graph",
          "-n2",
          "-T",
          `${template} ++ "\\n"`,
        );
        return seenAt - Math.min(...ends.split("\n").map(Number));
      },
      log: () => timedCommand(parent, "jj", "log"),
    },
    { rounds: 9, warmUp: 1 },
  );
  const log = { what: "jj log", value: operation.log };
  report({
    what: "A jj operation, until the overlay shows ↻",
    value: operation.shown,
    baseline: log,
    target: 4,
  });

  await sleep(10_000);
  const pids = [ui.pty.pid, box.daemonPid()];
  const used = () => pids.reduce((sum, pid) => sum + cpuMs(pid), 0);
  const [before, start] = [used(), performance.now()];
  await sleep(30_000);
  const percent = (100 * (used() - before)) / (performance.now() - start);
  report({
    what: "At rest, the overlay and the daemon together",
    value: percent,
    unit: "% of a core",
    target: 0.2,
  });
});

test("a key to its repaint", async () => {
  const repo = await sandbox().repo("app", { init: true });
  for (let n = 0; n < 99; n++) await repo.newThread(`t${n}`, ...(n % 4 ? ["--follows", `t${n - 1}`] : []));
  const last = await repo.newThread("last");
  const ui = await openOverlay(repo, SCREEN);
  const moves = await keyToRepaint(ui, Array(99).fill("j"));
  report({ what: "A key to its repaint, 100 threads", value: moves, target: 16.7 });

  last.write("long.txt", Array.from({ length: 50_000 }, (_, n) => `line ${n} of 50000\n`).join(""));
  await ui.key("d", /\/500\d\d/);
  const pages = await keyToRepaint(ui, Array(99).fill("\x1b[6~"));
  report({ what: "A key to its repaint, a 50,000-line diff", value: pages, target: 16.7 });
});

/** A tenth of it is speech, in the proportions of a working agent's record: the rest is tool output. */
function transcriptOf(bytes: number): string {
  const words = (count: number, seed: number) =>
    Array.from({ length: count }, (_, n) => `word${(seed * 31 + n * n) % 9973}`).join(" ");
  const turns: string[] = [];
  for (let length = 0; length < bytes; length += turns.at(-1).length) {
    const result = [{ type: "tool_result", content: words(450, turns.length) }];
    turns.push(claudeLine("assistant", words(55, turns.length)) + claudeLine("user", result));
  }
  return turns.join("");
}

test("a 100 MB transcript", async () => {
  const box = sandbox();
  await installAgents(box, { trusted: [box] });
  const { repo } = await populatedRepo(box, { files: 50, threads: SIZE.threads - 1 });
  const talker = await repo.newThread("talker", "--harness", "claude-code", "-m", "Begin");
  await repo.kk("wait", "talker");
  const record = await recordOf(talker);
  const last = { message: { model: "the-last-line", content: [] } };
  record.append(transcriptOf(100e6) + claudeLine("assistant", "", last));

  const start = performance.now();
  const [lists, nodes] = [[], []];
  await until(
    async () => {
      lists.push(timedCommand(repo, KK, "ls"));
      nodes.push(nodeStart(repo));
      return (await repo.kk("ls", "--json")).includes("the-last-line");
    },
    { timeoutMs: 600_000 },
  );
  report({ what: "A 100 MB transcript, taken in", value: performance.now() - start });
  const node = { what: "node -e 0", value: median(nodes) };
  report({ what: "kk ls meanwhile", value: median(lists), baseline: node, target: 3 });
});
