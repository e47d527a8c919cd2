import { expect, test } from "vitest";
import { contextWindow } from "../../lib/adapters/transcripts/claude-code.ts";
import { installAgents, sh } from "../support/agents.ts";
import { recordOf } from "../support/overlay.ts";
import { claudeLine } from "../support/records.ts";
import { isAlive, sandbox, until } from "../support/sandbox.ts";

async function setUp() {
  const box = sandbox();
  const repo = await box.repo("shop");
  const model = await installAgents(box, { trusted: [repo] });
  await repo.kk("init");
  return { box, repo, model };
}

const read = (thread, ...flags) => thread.kkJson("thread", "transcript", ...flags);
const spoken = async (thread, ...flags) =>
  (await read(thread, ...flags)).map((each) => `${each.speaker}: ${each.text}`);

test.each([
  ["claude-code", "Bash"],
  ["codex", "exec_command"],
])("%s: what everyone said is kept, tied to the change of its time", async (harness, tool) => {
  const { repo, model } = await setUp();
  const commit = "echo 1 > login.txt && jj commit -m Login";
  const script = model.script(
    (request) => request.text.includes("Add login") && request.body.tools?.length > 0,
    sh(commit),
    "Committed.",
  );
  const base = await repo.newThread("base");
  const auth = await repo.newThread("auth", "--follows", "base", "--harness", harness, "-m", "Add login");
  await until(async () => (await spoken(auth)).includes("agent: Committed."));
  await repo.kk("wait", "auth");

  base.write("theme.txt", "dark\n");
  await base.kk("sync");
  await repo.kk("wait", "auth", "--for", "in-sync");
  script.add("Refresh tokens it is.");
  await repo.kk("send", "auth", "-m", "Use refresh tokens <&>");
  await until(async () => (await spoken(auth)).includes("agent: Refresh tokens it is."));

  const before = ["human: Add login", `tool: ${tool} ${commit}`];
  const after = ["agent: Committed.", "human: Use refresh tokens <&>", "agent: Refresh tokens it is."];
  expect(await spoken(auth, "--no-synthesized")).toEqual([...before, ...after]);
  expect(await spoken(auth, "--search", "theme.txt")).toEqual([expect.stringMatching(/^kiki: /)]);
  expect(await spoken(auth, "--search", 'TOKEN "refresh')).toEqual(after.slice(1));
  expect(await spoken(auth, "--search", "<&>")).toEqual([after[1]]);
  expect(await spoken(auth, "--recent", "1")).toEqual(after.slice(2));
  const first = await auth.jj("log", "-r", "@-", "--no-graph", "-T", "change_id.short()");
  expect(await spoken(auth, "auth", first, "--no-synthesized")).toEqual(before);
  expect(await spoken(auth, "@", "--no-synthesized")).toEqual(after);
  expect(await spoken(auth, "--range", `${first}..@`, "--no-synthesized")).toEqual(after);
  expect((await read(auth, "--range", "2..3")).map(({ id }) => id)).toEqual([2, 3]);

  const printed = await auth.kkTry("thread", "transcript");
  expect(printed.stdout).toMatch(new RegExp(`> human .* @ ${first.slice(0, 8)}\n {2}Add login\n`));
  expect(printed.stderr).toBe("");
  expect(await auth.kkJson("status")).toMatchObject({ model: expect.any(String), contextPercent: 0 });
});

test("another thread's transcript needs an approval, a closed one's too; mistakes are named", async () => {
  const { repo, model } = await setUp();
  model.script("Keep this", "A private answer.");
  const auth = await repo.newThread("auth", "--harness", "claude-code", "-m", "Keep this");
  await repo.kk("wait", "auth");

  const refused = await repo.kkTry("thread", "transcript", "auth");
  expect(refused.code).toBe(3);
  expect(refused.stdout).not.toContain("private answer");
  expect(await auth.kkTry("thread", "transcript", "--range", "a")).toMatchObject({ code: 2 });
  expect((await auth.kkTry("thread", "transcript", "auth", "all()")).stderr).toContain(
    '"all()" names no change',
  );

  await repo.kkApprove("close", "auth");
  expect((await repo.kkApprove("thread", "transcript", "auth")).text).toContain("A private answer.");
});

test("a daemon killed while it tails drops no row and doubles none", async () => {
  const { box, repo } = await setUp();
  const auth = await repo.newThread("auth", "--harness", "claude-code", "-m", "Begin");
  await repo.kk("wait", "auth");
  const record = await recordOf(auth);
  const written: string[] = [];
  const lines = (count: number) =>
    Array.from({ length: count }, () =>
      claudeLine("assistant", `row ${written.push(`agent: row ${written.length + 1}`)}`),
    ).join("");

  for (const side of ["before", "after", "before", "after"]) {
    await repo.kk("daemon", "stop");
    record.append(lines(500));
    await repo.kkTry("ls", { env: { KKD_CRASH_AT: `transcript:append:${side}` } });
    await until(() => box.daemonPid() === undefined);
    await repo.kk("ls");
  }
  for (let round = 0; round < 4; round++) {
    const text = lines(3000);
    record.append(text.slice(0, -40));
    await until(async () => (await repo.kkJson("status", "auth")).contextPercent === 41);
    const pid = box.daemonPid();
    await box.killDaemon();
    expect(isAlive(pid)).toBe(false);
    record.append(`${text.slice(-40)}{half a line\n`);
    await repo.kk("ls");
  }

  expect((await spoken(auth)).filter((line) => line.startsWith("agent: row"))).toEqual(written);
  expect((await auth.kkTry("thread", "transcript", "--recent", "1")).stderr).toContain("skipped 4 lines");
});

test("kiki takes a model's context window to be what Claude Code does", async () => {
  const box = sandbox();
  await installAgents(box);
  for (const name of [
    "opus",
    "haiku",
    "claude-opus-4-7",
    "claude-opus-4-6",
    "claude-sonnet-4-6[1m]",
    "claude-haiku-4-5-20251001",
  ]) {
    const { modelUsage } = JSON.parse(
      await box.must("claude", "-p", "--model", name, "--output-format", "json", "hi"),
    );
    const [[model, usage]] = Object.entries(modelUsage);
    expect(contextWindow(model), model).toBe(usage.contextWindow);
  }
});
