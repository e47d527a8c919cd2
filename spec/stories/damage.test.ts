// Each fault gives a clear error, loses nothing, and leaves the other repos working.
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { repoPaths } from "../../lib/model/home.ts";
import { type Folder, sandbox } from "../support/sandbox.ts";

/** A repo with a child that has unrecorded edits, and another repo beside it. */
async function twoRepos() {
  const box = sandbox();
  const [repo, other] = [await box.repo("app", { init: true }), await box.repo("site", { init: true })];
  const base = await repo.newThread("base");
  const child = await repo.newThread("child", "--follows", "base");
  child.write("draft.txt", "unrecorded\n");
  const state = repoPaths(box.kikiHome, base.summary.repoId);

  const othersWork = async () => {
    await other.newThread("fine");
    expect((await box.kkJson("ls")).map(({ name }) => name)).toContain("fine");
    expect(child.read("draft.txt")).toBe("unrecorded\n");
  };
  const cascadesAgain = async () => {
    base.write("parent.txt", "theirs\n");
    await base.kk("sync");
    await child.kk("sync");
    expect([child.read("parent.txt"), child.read("draft.txt")]).toEqual(["theirs\n", "unrecorded\n"]);
    expect((await repo.newThread("more")).summary.lifecycle).toBe("Active");
  };
  return { box, repo, base, child, state, othersWork, cascadesAgain };
}

async function expectError(from: Folder, line: string, cause: RegExp, hint = /./) {
  const { code, stderr } = await from.kkTry(...line.split(" "));
  const [error, advice, ...more] = stderr.split("\n").filter((row) => row && !/^(…|warning)/.test(row));
  expect({ code, error, advice, more }, `kk ${line}`).toEqual({
    code: 1,
    error: expect.stringMatching(cause),
    advice: expect.stringMatching(hint),
    more: [],
  });
}

const NEW = "new more --harness shell";

test("a damaged database", async () => {
  const { box, repo, state, othersWork, cascadesAgain } = await twoRepos();
  await box.kk("daemon", "stop");
  const sound = fs.readFileSync(state.database);
  const damaged = Buffer.from(sound).fill("junk", 100);
  fs.writeFileSync(state.database, damaged);

  await expectError(repo, NEW, /state\.db.*damaged/);
  await expectError(repo, "status child", /state\.db.*damaged/);
  expect((await box.kkTry("ls")).stderr).toMatch(/^warning: app: .*damaged/m);
  expect(await box.kkTry("doctor")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/✗ app .*damaged/),
  });
  await othersWork();
  expect(fs.readFileSync(state.database).equals(damaged)).toBe(true);

  await box.kk("daemon", "stop");
  fs.writeFileSync(state.database, sound);
  await cascadesAgain();
});

test("a damaged registry stops the daemon from starting, with the reason", async () => {
  const box = sandbox();
  const repo = await box.repo("app", { init: true });
  await box.kk("daemon", "stop");
  box.write(`${box.kikiHome}/state.db`, "junk".repeat(2000));
  await expectError(repo, "ls", /kiki\/state\.db.*damaged/);
  expect(await box.kkTry("doctor")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/✗ daemon .*damaged/),
  });
});

test.each(["running", "stopped"])("a repo that is moved away while the daemon is %s", async (daemon) => {
  const { box, repo, child, othersWork, cascadesAgain } = await twoRepos();
  if (daemon === "stopped") await box.kk("daemon", "stop");
  fs.renameSync(repo.path, box.file("away"));

  await expectError(child, "sync", /code\/app/, /unregister/);
  await expectError(child, NEW, /code\/app/, /unregister/);
  expect((await box.kkTry("ls")).stderr).toMatch(/^warning: app: .*code\/app/m);
  await othersWork();

  fs.renameSync(box.file("away"), repo.path);
  await cascadesAgain();
});

test("a repo that is gone for good can be unregistered, and its workspaces stay", async () => {
  const { box, repo, child } = await twoRepos();
  repo.remove(".");
  const { plan, code } = await box.kkApprove("repo", "unregister", repo.path);
  expect(plan).toContain(child.path);
  expect(code).toBe(0);
  expect(await box.kkTry("ls", "--json")).toEqual({ code: 0, stdout: "[]\n", stderr: "" });
  expect(child.read("draft.txt")).toBe("unrecorded\n");
});

test("a broken config stops no daemon and no cascade", async () => {
  const { box, repo, base, child, othersWork, cascadesAgain } = await twoRepos();
  const pid = box.daemonPid();
  repo.write(".kiki.toml", "[cascade]\non_conflict = \n");

  await expectError(repo, NEW, /\.kiki\.toml:2: not valid TOML/);
  base.write("first.txt", "1\n");
  await base.kk("sync");
  await child.kk("sync");
  expect(child.read("first.txt")).toBe("1\n");
  await othersWork();
  expect(box.daemonPid()).toBe(pid);

  repo.write(".kiki.toml", "");
  await cascadesAgain();
});

// The daemon gets a mount namespace of its own, in which a folder can really be full or read-only.
describe.runIf(process.platform === "linux")("a file system that refuses writes", () => {
  const startDaemonAfter = async (box, mounting: string) => {
    await box.kk("daemon", "stop");
    return box.run("unshare", "--map-root-user", "--mount", "sh", "-ec", `${mounting}; kk daemon start`);
  };

  test("a full disk", async () => {
    const { box, repo, state, othersWork, cascadesAgain } = await twoRepos();
    const small = `cp -a ${state.directory} copy; mount -t tmpfs -o size=8m tmpfs ${state.directory}; cp -a copy/. ${state.directory}`;
    expect(await startDaemonAfter(box, small)).toMatchObject({ code: 0 });
    await repo.kk("status", "child");
    const filler = `/proc/${box.daemonPid()}/root${state.directory}/filler`;
    expect(() => fs.writeFileSync(filler, Buffer.alloc(9 << 20))).toThrow("ENOSPC");

    await expectError(repo, NEW, /full|no space/i, /free some disk space/);
    expect((await repo.kkJson("ls")).map(({ name }) => name)).toEqual(["base", "child"]);
    await othersWork();

    fs.rmSync(filler);
    await cascadesAgain();
  });

  test("a repo's state that is read-only", async () => {
    const { box, repo, state, othersWork, cascadesAgain } = await twoRepos();
    expect(
      await startDaemonAfter(box, `mount --bind -o ro ${state.directory} ${state.directory}`),
    ).toMatchObject({ code: 0 });
    await expectError(repo, NEW, /repos\//, /writable/);
    await othersWork();
    await box.kk("daemon", "restart");
    await cascadesAgain();
  });

  test("a state directory that is read-only", async () => {
    const { box, cascadesAgain } = await twoRepos();
    const { code, stderr } = await startDaemonAfter(
      box,
      `mount --bind -o ro ${box.kikiHome} ${box.kikiHome}`,
    );
    expect({ code, stderr }).toEqual({
      code: 1,
      stderr: expect.stringMatching(/error: .*\.config\/kiki.*\nhint: .*writable.*\n$/),
    });
    await cascadesAgain();
  });

  test("a folder for workspaces that is read-only", async () => {
    const { box, repo, othersWork } = await twoRepos();
    await box.sh("mkdir locked");
    await repo.kk("config", "set", "--repo", "paths.workspaces_root", "~/locked");
    expect(await startDaemonAfter(box, "mount --bind -o ro locked locked")).toMatchObject({ code: 0 });
    await expectError(repo, NEW, /locked/, /writable|workspaces_root/);
    await othersWork();
    await repo.kk("config", "unset", "--repo", "paths.workspaces_root");
    expect((await repo.newThread("more")).summary.lifecycle).toBe("Active");
  });
});
