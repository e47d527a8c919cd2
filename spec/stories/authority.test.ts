import fs from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { repoPaths } from "../../lib/model/home.ts";
import { METHODS } from "../../wire/methods/index.ts";
import { CALLERS, type Fate, RULES } from "../support/authority.ts";
import { GitHub } from "../support/github/index.ts";
import { type Folder, Sandbox, sandbox, until } from "../support/sandbox.ts";
import { panesOf, summaryOf, typeIn } from "../support/threads.ts";
import { agentCredential, RawClient, withDatabase } from "../support/wire.ts";

const program = (...words: string[]) => words.map((word) => `--harness-arg=${word}`);

function auditRows(box: Sandbox) {
  const read = (db) => db.prepare("SELECT * FROM audit").all();
  return [null, ...fs.readdirSync(`${box.kikiHome}/repos`)].flatMap((repoId) =>
    withDatabase(box, repoId, read).map((row) => ({ ...row, repoId })),
  );
}

describe("every method, for every kind of caller", () => {
  let box: Sandbox;
  let repo: Folder;
  let target: Awaited<ReturnType<Folder["newThread"]>>;
  let callers: { name: string; context: { credential?: string; cwd?: string } }[];

  beforeAll(async () => {
    box = new Sandbox();
    const github = await GitHub.start(box);
    box.env.A_PRIVATE_VARIABLE = "A-PRIVATE-VALUE";
    repo = await box.repo("app");
    await github.host(repo);
    await repo.kk("init");
    await box.repo("spare", { init: true });
    target = await repo.newThread("target", ...program("true"));
    await target.sh("echo work > work.txt; jj commit -m Work");
    const sibling = await repo.newThread("sibling");
    const far = await (await box.repo("other", { init: true })).newThread("far");
    // Each agent claims to stand in the target, which must widen nothing.
    const agent = ({ summary }) => ({
      name: `agent:${summary.id}`,
      context: {
        // Starting an agent again gives it a new one.
        get credential() {
          return agentCredential(box, summary);
        },
        cwd: target.path,
        env: { ...box.env, KIKI_THREAD: target.summary.id },
      },
    });
    callers = [
      { name: "user", context: {} },
      { name: "user", context: { cwd: target.path } },
      ...[target, sibling, far].map(agent),
      { name: "unknown", context: { credential: `user:${"0".repeat(64)}` } },
    ];
  });
  afterAll(() => box.dispose());

  test("has a rule here", () => {
    expect(Object.keys(RULES).sort()).toEqual(Object.keys(METHODS).sort());
  });

  test.each(Object.keys(METHODS))("%s", async (method) => {
    const { fates, args, nothingToPlan } = RULES[method];
    const named = "thread" in METHODS[method].input.entries ? { thread: target.summary.id } : {};
    for (const [at, { name, context }] of callers.entries()) {
      const [who, expected] = [CALLERS[at], fates[at] ?? "refused"];
      const daemon = box.daemonPid();
      const before = new Set(auditRows(box).map((row) => row.request_id));
      const client = await RawClient.open(repo);
      const answer = await client.call(method, { ...named, ...args }, context);
      client.socket.destroy();

      const message = answer.error?.message ?? "";
      expect(answer.error?.kind === "usage" && message.startsWith("bad "), message).toBe(false);
      let fate: Fate = "approval" in answer ? "waits" : "runs";
      if (expected === "waits" && nothingToPlan?.test(message)) fate = "waits";
      if (/may not call|does not know this caller/.test(message)) fate = "refused";
      expect(fate, `${who}: ${message}`).toBe(expected);

      const failure = answer.error?.kind === "refused" ? "refused" : "error";
      const outcome = answer.error ? failure : "approval" in answer ? "awaiting-approval" : "ok";
      expect(
        auditRows(box).filter((row) => !before.has(row.request_id)),
        who,
      ).toMatchObject([{ method, caller: name, outcome, approval_id: answer.approval?.id ?? null }]);

      if (/^daemon\.(stop|replace)/.test(method) && fate === "runs") {
        await until(() => box.daemonPid() !== daemon);
        await repo.kk("daemon", "start");
      }
    }
  });

  test("an agent's listing holds only its own repo", async () => {
    const client = await RawClient.open(repo);
    const { result } = await client.call("threads.list", { allRepos: true }, callers[4].context);
    expect(result.threads.map(({ name }) => name)).toEqual(["far"]);
  });

  test("leaves rows that hold nothing private, and cannot be changed", async () => {
    const client = await RawClient.open(repo);
    await client.call("agent.send", { thread: "target", text: "A-PRIVATE-PROMPT" }, callers[3].context);
    await client.call("daemon.status");
    const rows = auditRows(box);
    expect(rows).toContainEqual(
      expect.objectContaining({ method: "agent.send", repoId: target.summary.repoId }),
    );
    expect(rows).toContainEqual(expect.objectContaining({ method: "daemon.status", repoId: null }));
    expect(JSON.stringify(rows)).not.toMatch(/A-PRIVATE|[0-9a-f]{64}/);
    for (const repoId of [null, target.summary.repoId])
      for (const sql of ["DELETE FROM audit", "UPDATE audit SET outcome = 'ok'"])
        expect(() => withDatabase(box, repoId, (db) => db.exec(sql))).toThrow("append-only");
  });
});

async function start(...flags: string[]) {
  const box = sandbox();
  const repo = await box.repo("app", { init: true });
  const auth = await repo.newThread("auth", ...flags);
  /** Asks with no terminal, which leaves the plan waiting. */
  const propose = async (method: string, args: object = { thread: "auth" }) =>
    (await (await RawClient.open(repo)).call(method, args)).approval;
  const lifecycle = async () => (await summaryOf(repo, "auth"))?.lifecycle;
  return { box, repo, auth, propose, lifecycle };
}

test("an approval that is replayed, expired, declined or for another plan is refused", async () => {
  const { box, repo, auth, propose, lifecycle } = await start();
  const person = repo.terminal("sh", "-c", "echo ready; read -r _");
  await person.waitFor("ready");
  const client = await RawClient.open(repo);
  const confirm = async ({ id, digest }, pid = person.pty.pid) =>
    (await client.call("approval.confirm", { id, digest }, { pid })).error?.message ?? "done";

  const expired = await propose("thread.close");
  const age = "UPDATE approvals SET body = json_set(body, '$.expiresAt', '2000-01-01T00:00:00Z')";
  withDatabase(box, auth.summary.repoId, (db) => db.exec(age));
  expect(await confirm(expired)).toContain("has expired");

  const declined = await propose("thread.close");
  const asked = repo.kkTerminal("approve", declined.id);
  await asked.answer("");
  expect(await asked.exited).toBe(1);
  expect(await confirm(declined)).toContain("was declined");

  const outdated = await propose("thread.destroy");
  await auth.sh("echo more > more.txt; jj commit -m More");
  expect(await confirm(outdated)).toContain("things have changed");
  expect(await confirm(outdated)).toContain("was declined or replaced");

  const plan = await propose("thread.close");
  expect(await confirm({ ...plan, digest: outdated.digest })).toContain("not the plan that was shown");
  expect(await confirm(plan, box.daemonPid())).toContain("only the foreground of a terminal");
  expect(await lifecycle()).toBe("Active");

  await propose("thread.destroy");
  const credential = agentCredential(box, auth.summary);
  const both = await Promise.all([confirm(plan), confirm(plan)]);
  expect(both.filter((each) => each === "done")).toHaveLength(1);
  expect(await lifecycle()).toBe("Closed");
  expect(await repo.kkJson("approve", "--list")).toEqual([]);
  await repo.kk("reopen", "auth");
  expect(await confirm(plan)).toContain("was already used");
  expect(await lifecycle()).toBe("Active");

  expect((await client.call("thread.summary", {}, { credential })).error.kind).toBe("refused");
  const file = repoPaths(box.kikiHome, auth.summary.repoId).credential(auth.summary.id);
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
});

test("a piped answer, a background job and a flag approve nothing; kk approve does", async () => {
  const { repo, auth, lifecycle } = await start();
  auth.write(".gitignore", "*.log\n");
  auth.write("debug.log", "private\n");
  const script = `echo y | kk close auth; echo "piped $?"; set -m; kk close auth </dev/tty & wait $!; echo "background $?"`;
  const terminal = repo.terminal("bash", "-c", script);
  terminal.type("y\r");
  await terminal.exited;
  expect(terminal.text()).toMatch(/piped 3\n[\s\S]*background 3$/);
  expect((await repo.kkTry("close", "auth", "--yes")).code).toBe(2);
  const [{ id }, another] = await repo.kkJson("approve", "--list");
  expect((await repo.kkTry("approve", id, { stdin: "y\n" })).code).toBe(3);
  expect([another, await lifecycle()]).toEqual([undefined, "Active"]);

  await repo.kk("daemon", "restart");
  const { plan, code, text } = await repo.kkApprove("approve");
  expect([plan, code, await lifecycle()]).toEqual([expect.stringContaining("Close app/auth?"), 0, "Closed"]);
  expect(text).toMatch(/its untracked files are in .*recovery/);
});

test("an agent's request waits for the user, and nothing in its pane can approve it", async () => {
  const { box, repo, auth } = await start(...program("sh"));
  const { agent } = await panesOf(box, auth.summary.session);
  const shows = (text: RegExp) =>
    until(async () => text.test(await box.tmux("capture-pane", "-p", "-J", "-t", agent)));
  await typeIn(box, agent, 'kk new helper --harness shell; echo "asked $?"; kk approve; echo "tried $?"');
  await shows(/asked 3\n[\s\S]*may not call[\s\S]*tried 1/);
  await typeIn(box, agent, "env -u KIKI_THREAD kk approve");
  await shows(/\[y\/N\]/);
  await typeIn(box, agent, "y");
  await shows(/runs under an agent cannot approve/);
  expect(await summaryOf(repo, "helper")).toBeUndefined();

  const { plan, code } = await repo.kkApprove("approve");
  expect([code, plan]).toEqual([0, expect.stringMatching(/asked for by an agent[\s\S]*following auth/)]);
  expect(await summaryOf(repo, "helper")).toMatchObject({ lifecycle: "Active", follows: "auth" });
});

test("a description or a file's name cannot repaint a plan", async () => {
  const { repo, auth } = await start();
  auth.write(".gitignore", "*.log\n");
  auth.write("\x1b[2Jfile.log", "private\n");
  await auth.jj("describe", "-m", "\x1b[2JNothing is deleted");
  const terminal = repo.kkTerminal("thread", "destroy", "auth");
  expect(await terminal.answer("n")).toMatch(/Destroy app\/auth\?[\s\S]*file\.log[\s\S]*Nothing is deleted/);
  expect(terminal.raw).not.toContain("\x1b[2J");
});
