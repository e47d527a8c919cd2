import fs from "node:fs";
import { expect, test } from "vitest";
import { processes } from "../../lib/adapters/processes/index.ts";
import { macos } from "../../lib/adapters/processes/macos.ts";
import { run } from "../../lib/adapters/run.ts";
import { tmux, tmuxSocketOf, watchPanes } from "../../lib/adapters/tmux/index.ts";
import { isAlive, sandbox, until } from "../support/sandbox.ts";

const layout = { shell: { position: "below", percent: 25 }, sidebar: { columns: 32 } } as const;

async function session({ conf = "", folder = "work" } = {}) {
  const box = sandbox();
  box.write(".tmux.conf", conf);
  const work = box.at(folder);
  work.write("seed", "");
  const env = { ...box.env, API_KEY: "made-up-secret" };
  const server = tmux(run, tmuxSocketOf(env), env);
  const home = { pipes: `${box.root}/pipes of a's`, cwd: work.path };
  const request = {
    ...home,
    threadId: "t1",
    names: ["one", "two"],
    size: { columns: 160, rows: 48 },
    layout,
    env: { KIKI_PORT: "20000" },
    popup: ["kk"],
  };
  await server.create(request);
  const start = (script: string, more = {}, role = "agent") =>
    server.start(home, role, {
      argv: ["sh", "-c", script],
      cwd: work.path,
      env,
      next: { stay: "over" },
      ...more,
    });
  const pane = async (role: string) => (await server.session("t1")).panes.find((pane) => pane.role === role);
  return { box, work, env, server, home, request, start, pane };
}

test("a session has its three panes under an odd configuration and an odd path", async () => {
  const conf =
    "set -g base-index 7\nset -g pane-base-index 3\nset -g destroy-unattached on\nset -g default-command false\nset -g prefix C-a\n";
  const { box, work, start } = await session({ conf, folder: "a #{b} #(c) 'ß' $d;" });
  const panes = await box.tmux("list-panes", "-a", "-F", "#{pane_width}x#{pane_height} #{pane_active}");
  expect(panes.split("\n")).toEqual(["32x48 0", "127x35 1", "127x12 0"]);
  expect(await box.tmux("list-sessions", "-F", "#{session_path}")).toBe(work.path);
  await start("pwd > where");
  await until(() => work.read("where") === `${work.path}\n`);
  await box.tmux("resize-window", "-x", "118", "-y", "28");
  const sizes = () => box.tmux("list-panes", "-a", "-F", "#{pane_width}x#{pane_height}");
  await until(async () => expect((await sizes()).split("\n")).toEqual(["32x28", "85x20", "85x7"]) ?? true);
  await box.tmux("resize-pane", "-Z", ";", "resize-window", "-x", "200");
  expect(await box.tmux("display-message", "-p", "#{window_zoomed_flag}")).toBe("1");
});

test("the program gets the caller's environment byte for byte, and tmux never sees it", async () => {
  const { box, work, env, start, pane, server } = await session();
  const odd = `it's "$HOME" \`x\` \\ \n\n āĂăĄąĆćĈ\x01 ${"é".repeat(50_000)}`;
  await start('printf %s "$ODD" > odd; echo "$API_KEY $TMUX_PANE"; exit 7', {
    env: { ...env, ODD: odd, "not-a-name": "x", TMUX_PANE: "%99" },
    afterExit: `echo "$code" > ${work.file("code")}`,
  });
  await until(() => work.read("code") === "7\n");
  expect(work.read("odd")).toBe(odd);
  const agent = await pane("agent");
  await until(
    async () =>
      expect(await server.lastLines(agent, 2)).toEqual([`made-up-secret ${agent.id}`, "[exit 7] over"]) ??
      true,
  );
  const seen = await box.sh("tmux show-environment -g; tmux show-environment -t one; ps -eww -o args");
  expect(seen).toContain("KIKI_PORT=20000");
  expect(seen).not.toContain("made-up-secret");
});

test("a pane can wait for a second program, and be respawned for a third", async () => {
  const { work, start, server, pane, home } = await session();
  await start("echo 1 >> log", { next: "wait" });
  await until(() => work.exists("log"));
  await start("echo 2 >> log");
  await until(() => work.read("log") === "1\n2\n");
  expect(await server.start(home, "agent", { argv: ["true"], cwd: "/", env: {}, next: "close" }, 0)).toBe(
    false,
  );
  await server.respawn(await pane("agent"), home);
  await start("echo 3 >> log");
  await until(() => work.read("log") === "1\n2\n3\n");
});

test("prefix k is bound only when it is free", async () => {
  expect(await (await session()).box.tmux("list-keys", "-T", "prefix", "k")).toMatch(/display-popup.* kk$/);
  const { box } = await session({ conf: "bind k select-pane -U\n" });
  expect(await box.tmux("list-keys", "-T", "prefix", "k")).toMatch(/select-pane -U/);
});

test("a taken name is passed over, and a renamed session is still found", async () => {
  const { box, server, request } = await session();
  expect((await server.create({ ...request, threadId: "t2", pipes: `${box.root}/other` })).name).toBe("two");
  await box.tmux("rename-session", "-t", "=one", "mine");
  expect((await server.session("t1")).name).toBe("mine");
});

test("closed panes come back, and every death is noticed", async () => {
  const { box, server, home, pane, start } = await session();
  for (const role of ["agent", "shell", "sidebar"]) await start("sleep 600", {}, role);
  let deaths = 0;
  box.defer(watchPanes(home.pipes, () => deaths++));
  await box.tmux("kill-pane", "-t", (await pane("agent")).id);
  await box.tmux("kill-pane", "-t", (await pane("sidebar")).id);
  await until(() => deaths === 2);
  expect(await server.restorePanes(await server.session("t1"), home, layout)).toEqual(["agent", "sidebar"]);
  for (const role of ["agent", "sidebar"]) expect(await start("sleep 600", {}, role)).toBe(true);
  await box.killTmux();
  await until(() => deaths === 5);
  expect(await server.sessions()).toEqual([]);
});

test("a dead pane has no process, and is brought back in its place", async () => {
  const { box, server, home, pane, start } = await session({ conf: "set -g remain-on-exit on\n" });
  const { id } = await pane("agent");
  await start("true", { next: "close" });
  await until(async () => (await box.tmux("display-message", "-p", "-t", id, "#{pane_dead}")) === "1");
  expect(await pane("agent")).toEqual({ id, role: "agent", pid: null });
  expect(await server.restorePanes(await server.session("t1"), home, layout)).toEqual(["agent"]);
  expect(await pane("agent")).toEqual({ id, role: "agent", pid: expect.any(Number) });
});

test("a session can outlast the process that ends it", async () => {
  const { box, server } = await session();
  const caller = box.run("sleep", "600");
  await server.kill(await server.session("t1"), caller.pid);
  expect(await server.session("t1")).toBeNull();
  expect(await box.tmux("list-sessions", "-F", "#S")).toMatch(/^closed-/);
  process.kill(caller.pid);
  await until(async () => (await box.run("tmux", "list-sessions")).code !== 0);
});

test.each([
  ["this system's own adapter", processes(run)],
  ["ps and lsof", processes(run, macos(run))],
])("through %s, a session is frozen, thawed and ended, orphans too", async (_, system) => {
  const { box, work, env, start, pane } = await session();
  const detach = `node -e 'const c = require("child_process").spawn("sleep", ["600"], { detached: true, stdio: "ignore" }); c.unref(); console.log(c.pid)'`;
  await start(
    `${detach} > orphan; trap '' TERM HUP; exec 3>> log; echo $$ > pid; while :; do echo x >&3; sleep 0.01; done`,
    { env: { ...env, MARK: box.root } },
  );
  const pid = await until(() => Number(work.read("pid")));
  const orphan = Number(work.read("orphan"));
  const root = (await pane("agent")).pid;
  // The ps of Linux spells -E another way, so orphans are found by the system's own adapter alone.
  const native = _ !== "ps and lsof" || process.platform === "darwin";
  const family = { roots: [root], orphans: { variable: `MARK=${box.root}`, directory: work.path } };
  box.defer(() => isAlive(orphan) && process.kill(orphan, "SIGKILL"));
  expect(await system.ancestors(pid)).toContain(root);
  expect(await system.inForeground(pid)).toBe(true);
  expect(await system.inForeground(orphan)).toBe(false);
  expect(await system.writers(work.path)).toContainEqual({ pid, command: "sh", path: work.file("log") });

  await system.freeze(family);
  const size = fs.statSync(work.file("log")).size;
  expect((await system.members(family)).filter(({ stopped }) => !stopped)).toEqual([]);
  await system.thaw(family);
  await until(() => fs.statSync(work.file("log")).size > size);
  await system.end(family);
  expect(await system.members({ roots: [root, pid] })).toEqual([]);
  expect(isAlive(orphan)).toBe(!native);
  // What tmux reports for a pane with no process.
  expect(await system.members({ roots: [0, -1] })).toEqual([]);
});

test("a running jj is left to finish before the freeze holds", async () => {
  const { box, work, start, pane } = await session();
  fs.copyFileSync("/bin/sh", `${box.root}/jj`);
  await start(`${box.root}/jj -c ': > began; until [ -e go ]; do sleep 0.01; done; : > ended'; sleep 600`);
  await until(() => work.exists("began"));
  const system = processes(run);
  const family = { roots: [(await pane("agent")).pid] };
  const frozen = system.freeze(family);
  await until(async () => (await system.members(family))[0].stopped);
  work.write("go", "");
  await frozen;
  expect(work.exists("ended")).toBe(true);
});

test("a shell that is caught starting a program is frozen too", async () => {
  const { work, start, pane } = await session();
  await start("for n in 1 2 3; do while :; do /bin/sh -c :; done & done; : > began; wait");
  await until(() => work.exists("began"));
  const system = processes(run);
  const family = { roots: [(await pane("agent")).pid] };
  for (let round = 0; round < 100; round++) {
    await system.freeze(family);
    expect((await system.members(family)).filter(({ stopped }) => !stopped)).toEqual([]);
    await system.thaw(family);
  }
});
