import fs from "node:fs";
import { expect, test } from "vitest";
import { installAgents } from "../support/agents.ts";
import { type Folder, sandbox, until } from "../support/sandbox.ts";
import {
  IGNORING,
  jjRead,
  panesOf,
  recovered,
  revisions,
  sessionsOf,
  summaryOf,
  untilLifecycle,
} from "../support/threads.ts";

async function start() {
  const box = sandbox();
  const repo = await box.repo("app", { files: IGNORING, init: true });
  const auth = await repo.newThread("auth");
  await auth.sh("echo 1 > one.txt; jj commit -m One; echo 2 > two.txt; jj status");
  return { box, repo, auth };
}

/** Waits for the fault to be noticed unasked, and gives the plans that `kk repair` then offers. */
async function plansFor(repo: Folder, reason: string) {
  expect(JSON.stringify(await untilLifecycle(repo, "auth", "ProjectionDiverged"))).toContain(reason);
  const { code, stdout } = await repo.kkTry("repair", "auth", "--json");
  expect(code).toBe(3);
  return JSON.parse(stdout)[0].plans.map(({ name }) => name);
}

async function apply(repo: Folder, plan: string, ...flags: string[]) {
  expect(await repo.kkJson("repair", "auth", "--apply", plan, ...flags)).toEqual([{ thread: "auth", plan }]);
  const summary = await summaryOf(repo, "auth");
  expect([summary.lifecycle, await revisions(repo, "divergent()")]).toEqual(["Active", []]);
  expect((await repo.kkTry("repair", "auth", "--apply", plan)).stderr).toContain("does not fit");
  return summary;
}

test("a deleted directory is made again at its head, or the thread is closed", async () => {
  const { repo, auth } = await start();
  const head = await revisions(auth, "@");
  auth.remove(".");
  expect(await plansFor(repo, "WorkspaceDirectoryMissing")).toEqual([
    "recreate-workspace",
    "adopt-moved-directory",
    "close",
  ]);
  await apply(repo, "recreate-workspace");
  expect([auth.read("two.txt"), await revisions(auth, "@")]).toEqual(["2\n", head]);

  auth.remove(".");
  await untilLifecycle(repo, "auth", "ProjectionDiverged");
  expect((await repo.kkApprove("repair", "auth", "--apply", "close")).code).toBe(0);
  expect([await revisions(repo, "auth"), (await summaryOf(repo, "auth")).lifecycle]).toEqual([
    head,
    "Closed",
  ]);
});

test("a moved directory is adopted: found if it is near, named if it is not", async () => {
  const { box, repo, auth } = await start();
  auth.write("three.txt", "unrecorded\n");
  fs.renameSync(auth.path, box.file("code/moved"));
  await plansFor(repo, "WorkspaceDirectoryMissing");
  expect((await apply(repo, "adopt-moved-directory")).workspace).toBe(box.file("code/moved"));

  const far = box.at("far/away/down/auth");
  fs.mkdirSync(far.file(".."), { recursive: true });
  fs.renameSync(box.file("code/moved"), far.path);
  await plansFor(repo, "WorkspaceDirectoryMissing");
  expect(
    (await repo.kkTry("repair", "auth", "--apply", "adopt-moved-directory", "--path", repo.path)).stderr,
  ).toContain("does not hold");
  await apply(repo, "adopt-moved-directory", "--path", far.path);
  expect(await far.jj("diff", "--name-only")).toBe("three.txt\ntwo.txt");
});

test.each([
  ["jj forgot the workspace", (auth) => auth.jj("workspace", "forget")],
  ["its .jj was deleted", (auth) => auth.remove(".jj")],
])("when %s, the record is made again and no file is touched", async (_, damage) => {
  const { repo, auth } = await start();
  const head = await revisions(auth, "@");
  await damage(auth);
  auth.write("three.txt", "unrecorded\n");
  expect(await plansFor(repo, "WorkspaceRecordMissing")).toEqual(["recreate-record", "close"]);
  await apply(repo, "recreate-record");
  expect([await auth.jj("diff", "--name-only"), await revisions(auth, "@")]).toEqual([
    "three.txt\ntwo.txt",
    head,
  ]);
});

test("closing a thread that jj has forgotten moves its whole directory to recovery", async () => {
  const { box, repo, auth } = await start();
  await auth.jj("workspace", "forget");
  auth.write("three.txt", "unrecorded\n");
  expect((await repo.kkApprove("close", "auth")).plan).toContain("Moves all of");
  expect([auth.exists(), recovered(box, "three.txt")]).toEqual([false, ["unrecorded\n"]]);
});

test("the same directory behind a link or a new jj name is adopted unasked; a copy is not", async () => {
  const { box, repo, auth } = await start();
  await box.sh(`mv ${auth.path} code/real; ln -s real ${auth.path}`);
  await until(async () => (await summaryOf(repo, "auth")).workspace === box.file("code/real"));
  await box.at("code/real").jj("workspace", "rename", "mine");
  expect(await repo.kk("repair", "auth")).toBe("nothing needs repair");

  await box.sh("cp -R code/real code/copy; ln -s copy code/link; mv code/real old; mv code/link code/real");
  await until(async () => JSON.stringify(await summaryOf(repo, "auth")).includes("WorkspacePathMismatch"));
  expect(await plansFor(repo, "WorkspacePathMismatch")).toEqual(["adopt-path", "close"]);
  expect((await apply(repo, "adopt-path")).workspace).toBe(box.file("code/copy"));
});

test("a deleted bookmark is restored, and a renamed one adopted", async () => {
  const { repo, auth } = await start();
  const checkpoint = await revisions(repo, "auth");
  await auth.jj("bookmark", "delete", "auth");
  expect(await plansFor(repo, "BookmarkMissing")).toEqual(["restore-bookmark"]);
  await apply(repo, "restore-bookmark");
  expect(await revisions(repo, "auth")).toEqual(checkpoint);
  await auth.jj("bookmark", "rename", "auth", "login");
  expect(await plansFor(repo, "BookmarkMissing")).toEqual(["restore-bookmark", "adopt-rename"]);
  expect((await apply(repo, "adopt-rename")).bookmark).toBe("login");
});

test("a bookmark that was moved away is a fault, and one that went with the work is not", async () => {
  const { repo, auth } = await start();
  for (const command of [
    "jj describe -r @- -m Uno",
    "jj bookmark set auth -r @",
    "jj squash -u",
    "jj split -r @- -m Half one.txt",
  ]) {
    await auth.sh(command);
    expect(await repo.kk("repair", "auth"), command).toBe("nothing needs repair");
  }
  const checkpoint = await revisions(repo, "auth");
  await auth.jj("bookmark", "set", "auth", "-B", "-r", "main");
  expect(await plansFor(repo, "BookmarkMoved")).toEqual(["restore-bookmark", "adopt-bookmark"]);
  await apply(repo, "restore-bookmark");
  expect(await revisions(repo, "auth")).toEqual(checkpoint);
  await auth.jj("bookmark", "set", "auth", "-B", "-r", "main");
  await apply(repo, "adopt-bookmark");
  expect(await revisions(repo, "auth")).toEqual(await revisions(repo, "main"));
});

test("a thread with no session still passes its changes on, and kk switch restarts it", async () => {
  const { box, repo, auth } = await start();
  const child = await repo.newThread("child", "--follows", "auth");
  await box.tmux("kill-session", "-t", "=app-auth");
  expect(await plansFor(repo, "SessionMissing")).toEqual(["restart-session", "close"]);
  await auth.sh("echo later > two.txt; kk sync");
  await child.kk("sync");
  expect(child.read("two.txt")).toBe("later\n");
  await repo.kk("switch", "auth");
  expect([(await summaryOf(repo, "auth")).lifecycle, await sessionsOf(box)]).toEqual([
    "Active",
    ["app-auth", "app-child"],
  ]);
});

test.each(["running", "stopped"])(
  "an agent whose pane was killed with the daemon %s has exited, and kk switch brings it back",
  async (daemon) => {
    const { box, repo } = await start();
    if (daemon === "stopped") await repo.kk("daemon", "stop");
    await box.tmux("kill-pane", "-t", (await panesOf(box, "app-auth")).agent);
    await until(async () => (await summaryOf(repo, "auth")).agent === "exited");
    await repo.kk("switch", "auth");
    expect(await summaryOf(repo, "auth")).toMatchObject({ lifecycle: "Active", agent: "idle" });
    expect(Object.keys(await panesOf(box, "app-auth"))).toEqual(["agent", "shell"]);
  },
);

test("after a reboot one command brings back Claude Code and Codex in two repos, with their conversations", async () => {
  const box = sandbox();
  const repos = {
    "claude-code": await box.repo("app", { init: true }),
    codex: await box.repo("docs", { init: true }),
  };
  const model = await installAgents(box, { trusted: Object.values(repos) });
  for (const [harness, repo] of Object.entries(repos)) {
    await repo.kk("new", "work", "--harness", harness, "-m", `BEFORE-${harness}`);
    await until(() => model.requests.some(({ text }) => text.includes(`BEFORE-${harness}`)));
    await repo.kk("wait", "work");
  }
  await box.killDaemon();
  await box.killTmux();
  for (const repo of Object.values(repos)) await untilLifecycle(repo, "work", "ProjectionDiverged");

  await box.kk("repair", "--all", "--apply", "restart-session");
  for (const [harness, repo] of Object.entries(repos)) {
    const asked = model.script(`AFTER-${harness}`, "Done.");
    await repo.kk("send", "work", "-m", `AFTER-${harness}`);
    expect((await until(() => asked.requests[0])).text).toContain(`BEFORE-${harness}`);
    expect((await summaryOf(repo, "work")).lifecycle).toBe("Active");
  }
});

test("a close that fails past its checkpoint says so, loses nothing, and is finished by kk repair", async () => {
  const { box, repo, auth } = await start();
  auth.write("debug.log", "kept\n");
  const obstacle = box.write(
    `${box.kikiHome}/repos/${(await summaryOf(repo, "auth")).repoId}/recovery`,
    "not a folder",
  );
  expect((await repo.kkApprove("close", "auth")).code).toBe(1);
  expect([(await summaryOf(repo, "auth")).lifecycle, auth.read("debug.log")]).toEqual([
    "CloseFailed",
    "kept\n",
  ]);
  box.remove(obstacle);
  expect((await repo.kkApprove("repair", "auth", "--apply", "retry-close")).code).toBe(0);
  expect([auth.exists(), recovered(box, "debug.log")]).toEqual([false, ["kept\n"]]);
  expect(await jjRead(repo, "file", "show", "-r", "auth", "two.txt")).toBe("2");
});
