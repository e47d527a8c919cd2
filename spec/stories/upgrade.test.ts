import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:net";
import { expect, test } from "vitest";
import { encode, frame } from "../../wire/framing.ts";
import { gate, installAgents, sh } from "../support/agents.ts";
import { DIST, isAlive, PROJECT, type Sandbox, sandbox, until } from "../support/sandbox.ts";
import { withDatabase } from "../support/wire.ts";

/** Installs this build under another version's name, and gives its kk. */
function install(box: Sandbox, version: string): string {
  const folder = box.at(`kiki-${version}`);
  const build = fs.readFileSync(`${DIST}/build-id`, "utf8");
  for (const name of fs.readdirSync(DIST).filter((name) => /\.cjs$|^kk-/.test(name))) {
    // The bundler breaks long lines, inside strings too.
    const code = fs.readFileSync(`${DIST}/${name}`, "utf8").replaceAll("\\\n", "");
    fs.chmodSync(folder.write(`dist/${name}`, code.replaceAll(build, version)), 0o755);
  }
  fs.symlinkSync(`${PROJECT}/node_modules`, folder.file("node_modules"));
  return folder.file("dist/kk.cjs");
}

test("a kk of another version replaces the daemon under an agent in mid-call, and the old one can be deleted", async () => {
  const box = sandbox();
  const repo = await box.repo();
  const model = await installAgents(box, { trusted: [repo] });
  const call = gate(box);
  const script = model.script("UPGRADE", sh(`echo mine > own.txt; ${call.command}`), "Finished.");
  const old = install(box, "0.0.1");
  const oldJson = async (...args: string[]) => JSON.parse(await repo.must(old, ...args, "--json"));
  await oldJson("init");
  const base = repo.at((await oldJson("new", "base", "--harness", "shell")).workspace);
  const child = repo.at((await oldJson("new", "child", "--follows", "base", "-m", "UPGRADE")).workspace);
  await until(() => call.isEntered());
  const before = await repo.kkJson("daemon", "status");
  const panes = () => box.tmux("list-panes", "-aF", "#{pane_pid} #{pane_dead}");
  const panesBefore = await panes();
  expect(before.build).toBe("0.0.1");

  // Several at once, as a script and an overlay would.
  const listings = await Promise.all([1, 2, 3].map(() => repo.kkJson("ls")));
  expect(listings.map((threads) => threads.length)).toEqual([2, 2, 2]);
  expect(`kk ${(await repo.kkJson("daemon", "status")).build}`).toBe(await repo.kk("--version"));
  await until(() => !isAlive(before.pid));
  box.remove("kiki-0.0.1");

  await base.sh("echo theirs > parent.txt; jj commit -m Parent");
  await until(async () => (await repo.kkJson("status", "child")).cascade === "pending");
  expect(child.exists("parent.txt")).toBe(false);
  call.open();
  await repo.kk("wait", "child");
  expect(script.requests.map(({ latest }) => latest.includes("parent.txt"))).toEqual([false, true]);
  expect([child.read("own.txt"), child.read("parent.txt")]).toEqual(["mine\n", "theirs\n"]);
  expect(await panes()).toBe(panesBefore);
});

test.each([
  ["before it took the request is passed over for the next", [], 0],
  ["after it took the request is reported, and nothing is done twice", [{ admitted: true }], 1],
])("a daemon that goes %s", async (_, lastWords, code) => {
  const box = sandbox();
  const repo = await box.repo("app", { init: true });
  await box.kk("daemon", "stop");
  const path = `${box.kikiHome}/kkd.sock`;
  fs.rmSync(path, { force: true });
  const leaving = createServer((socket) =>
    socket.once("data", () => {
      leaving.close();
      socket.end(Buffer.concat(lastWords.map((message) => frame(encode(message)))));
    }),
  );
  await once(leaving.listen(path), "listening");
  expect((await repo.kkTry("new", "auth", "--harness", "shell")).code).toBe(code);
  expect(await repo.kkJson("ls")).toHaveLength(1 - code);
});

test("a database of a later kiki is refused untouched", async () => {
  const box = sandbox();
  const repo = await box.repo("app", { init: true });
  await box.kk("daemon", "stop");
  withDatabase(box, null, (db) => db.pragma("user_version = 999"));
  const bytes = () => fs.readFileSync(`${box.kikiHome}/state.db`);
  const before = bytes();
  expect(await repo.kkTry("ls")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: .*state\.db.*newer.*\nhint: .+\n$/),
  });
  expect(bytes().equals(before)).toBe(true);
});
