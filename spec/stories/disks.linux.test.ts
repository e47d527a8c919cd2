import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { expectError, NEW, twoRepos } from "../support/damage.ts";
import { sandbox } from "../support/sandbox.ts";
import { IGNORING } from "../support/threads.ts";

test("a file whose name is not UTF-8 is never deleted", async () => {
  const box = sandbox();
  const repo = await box.repo("app", { files: IGNORING, init: true });
  const auth = await repo.newThread("auth");
  auth.write("data/seed", "");
  fs.writeFileSync(Buffer.concat([Buffer.from(`${auth.path}/data/`), Buffer.from([0xe9])]), "latin");
  auth.remove("data/seed");
  expect((await repo.kkApprove("close", "auth")).code).toBe(0);
  expect((await box.run("grep", "-rlx", "-D", "skip", "latin", box.kikiHome)).stdout).toContain("/recovery/");
});

// The daemon gets a mount namespace of its own, in which a folder can really be full or read-only.
describe("a file system that refuses a write or a move", () => {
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
    // No thread is made: tmux runs outside the namespace, and would not see the pipes on that disk.
    await cascadesAgain();
  });

  test("a workspace on another disk is deleted where it is", async () => {
    const box = sandbox();
    const repo = await box.repo("app", { init: true });
    await box.sh("mkdir far");
    await repo.kk("config", "set", "--repo", "paths.workspaces_root", "~/far");
    const auth = await repo.newThread("auth");
    expect(await startDaemonAfter(box, "mount --bind far far")).toMatchObject({ code: 0 });
    expect((await repo.kkApprove("close", "auth")).code).toBe(0);
    expect(fs.readdirSync(auth.file(".."))).toEqual([]);
  });

  test("a repo's state that is read-only", async () => {
    const { box, repo, state, othersWork, worksAgain } = await twoRepos();
    expect(
      await startDaemonAfter(box, `mount --bind -o ro ${state.directory} ${state.directory}`),
    ).toMatchObject({ code: 0 });
    await expectError(repo, NEW, /repos\//, /writable/);
    await othersWork();
    await box.kk("daemon", "restart");
    await worksAgain();
  });

  test("a state directory that is read-only", async () => {
    const { box, worksAgain } = await twoRepos();
    const { code, stderr } = await startDaemonAfter(
      box,
      `mount --bind -o ro ${box.kikiHome} ${box.kikiHome}`,
    );
    expect({ code, stderr }).toEqual({
      code: 1,
      stderr: expect.stringMatching(/error: .*\.config\/kiki.*\nhint: .*writable.*\n$/),
    });
    await worksAgain();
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
