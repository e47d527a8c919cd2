// Each fault gives a clear error, loses nothing, and leaves the other repos working.
import fs from "node:fs";
import { expect, test } from "vitest";
import { expectError, NEW, twoRepos } from "../support/damage.ts";
import { sandbox } from "../support/sandbox.ts";

test("a damaged database", async () => {
  const { box, repo, state, othersWork, worksAgain } = await twoRepos();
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
  await worksAgain();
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
  const { box, repo, child, othersWork, worksAgain } = await twoRepos();
  if (daemon === "stopped") await box.kk("daemon", "stop");
  fs.renameSync(repo.path, box.file("away"));

  await expectError(child, "sync", /code\/app/, /unregister/);
  await expectError(child, NEW, /code\/app/, /unregister/);
  expect((await box.kkTry("ls")).stderr).toMatch(/^warning: app: .*code\/app/m);
  await othersWork();

  fs.renameSync(box.file("away"), repo.path);
  await worksAgain();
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
  const { box, repo, base, child, othersWork, worksAgain } = await twoRepos();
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
  await worksAgain();
});
