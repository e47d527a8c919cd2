import { expect, test } from "vitest";
import { isAlive, sandbox, until } from "../support/sandbox.ts";

const subjects = async (repo) =>
  (
    await repo.jj(
      "--ignore-working-copy",
      "log",
      "--no-graph",
      "-r",
      "::main ~ root()",
      "-T",
      'description.first_line() ++ ","',
    )
  ).slice(0, -1);

test.each(["colocated", "jj"])(
  "kk land moves the trunk of a %s repo, and the child follows",
  async (kind) => {
    const repo = await sandbox().repo("app", { init: true, kind });
    const auth = await repo.newThread("auth");
    auth.write("auth.txt", "one\n");
    const child = await repo.newThread("child", "--follows", "auth");
    child.write("child.txt", "mine\n");
    auth.write("auth.txt", "two\n");

    const { plan, code } = await repo.kkApprove("land", "auth");
    expect([plan, code]).toEqual([expect.stringContaining('(to be described as "auth")'), 0]);
    expect(await subjects(repo)).toBe("auth,Start");

    // The trunk is not the thread's @, so a later edit leaves it alone.
    auth.write("auth.txt", "three\n");
    await auth.jj("status");
    expect(await auth.jj("file", "show", "-r", "main", "auth.txt")).toBe("two");
    await child.kk("sync");
    expect([child.read("auth.txt"), child.read("child.txt")]).toEqual(["two\n", "mine\n"]);
    expect(await child.kkJson("status")).toMatchObject({ follows: null, cascade: "in sync" });
  },
);

test("landing a child lands its parent, on a git checkout with edits", async () => {
  const repo = await sandbox().repo("app", { init: true });
  (await repo.newThread("base")).write("base.txt", "1\n");
  (await repo.newThread("top", "--follows", "base")).write("top.txt", "2\n");
  repo.write("README.md", "edited\n");
  const { plan } = await repo.kkApprove("land", "top");
  expect(plan).toContain("That lands the work of base too.");
  expect(await repo.git("log", "--format=%s")).toBe("top\nbase\nStart");
  expect(await repo.git("status", "--short", "--branch")).toBe("## main\n M README.md");
  expect(await repo.kkJson("ls")).toMatchObject([{ merged: true }, { merged: true }]);
});

test("the trunk only moves forward, and never over an ignored file", async () => {
  const repo = await sandbox().repo("app", { init: true });
  const auth = await repo.newThread("auth");
  expect((await repo.kkTry("land")).stderr).toContain("auth has no work that main lacks");

  auth.write("notes.txt", "the thread's\n");
  await repo.sh(
    "echo notes.txt > .gitignore; echo private > notes.txt; git add .gitignore; git commit -qm Ignore",
  );
  expect(await repo.kkTry("land")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("kk sync auth --trunk"),
  });

  await repo.kk("sync", "auth", "--trunk");
  expect(await repo.kkApprove("land")).toMatchObject({
    code: 1,
    text: expect.stringMatching(/git would not move main.*notes.txt/),
  });
  expect([repo.read("notes.txt"), await subjects(repo)]).toEqual(["private\n", "Ignore,Start"]);
});

test.each(["describe:after", "move:after"])("a crash at %s still lands the plan", async (point) => {
  const box = sandbox();
  box.env.KKD_CRASH_AT = `land:${point}`;
  const repo = await box.repo("app", { init: true });
  (await repo.newThread("auth")).write("auth.txt", "one\n");
  const daemon = box.daemonPid();
  await repo.kkApprove("land");
  await until(() => !isAlive(daemon));
  delete box.env.KKD_CRASH_AT;
  await until(async () => (await repo.kkJson("ls"))[0].merged);
  expect([await subjects(repo), repo.read("auth.txt")]).toEqual(["auth,Start", "one\n"]);
});
