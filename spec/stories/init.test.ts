import fs from "node:fs";
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";

test("kk init registers a repo once, from any depth, and writes nothing in it", async () => {
  const box = sandbox();
  const repo = await box.repo("app", { files: { "src/a.txt": "a\n" } });
  const contents = () => repo.sh("find . -type f -exec cksum {} + | sort");
  const before = await contents();

  const first = await repo.at("src").kkJson("init");
  expect(first).toMatchObject({ name: "app", root: repo.path, alreadyRegistered: false });
  expect(await repo.kk("init")).toMatch(
    /^registered +~\/code\/app .*\nthreads +0 active, 0 closed\nstate +~\S+state\.db$/,
  );
  expect(await repo.kkJson("ls")).toEqual([]);
  expect(await contents()).toBe(before);
  expect(fs.statSync(box.kikiHome).mode & 0o777).toBe(0o700);
  expect(fs.statSync(`${box.kikiHome}/kkd.sock`).mode & 0o777).toBe(0o600);

  const thread = await repo.newThread("a");
  expect(await thread.kkJson("init")).toMatchObject({ id: first.id, threads: { active: 1, closed: 0 } });
});

test("in a plain git repo it asks before adding jj, and keeps what was staged", async () => {
  const repo = await sandbox().repo("app", { kind: "git" });
  await repo.sh("echo staged > README.md; git add README.md; echo later > README.md");
  expect(await repo.kkTry("init")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("kk init --colocate"),
  });
  const declined = repo.kkTerminal("init");
  await declined.answer("");
  expect(await declined.exited).toBe(1);
  expect(repo.exists(".jj")).toBe(false);

  expect(await repo.kkApprove("init")).toMatchObject({
    code: 0,
    text: expect.stringContaining("registered"),
  });
  expect(repo.read("README.md")).toBe("later\n");
  expect(await repo.git("show", "stash^2:README.md")).toBe("staged");
});

test("--colocate says yes", async () => {
  const repo = await sandbox().repo("app", { kind: "git" });
  expect(await repo.kkJson("init", "--colocate")).toMatchObject({ root: repo.path });
  expect(await repo.jj("file", "list")).toBe("README.md");
});

test("no repo, no jj and an old jj each get one error with the fix, and leave nothing behind", async () => {
  const box = sandbox();
  const repo = await box.repo();
  const refusal = (cause: string) => ({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(`^error: .*${cause}\nhint: .+\n$`),
  });
  expect(await box.kkTry("init")).toEqual(refusal("is not in a jj or git repo"));
  expect(await repo.kkTry("init", { env: { PATH: box.pathWithout("jj") } })).toEqual(
    refusal("jj was not found on PATH"),
  );
  box.program("jj", "echo jj 0.9.0");
  expect(await repo.kkTry("init")).toEqual(refusal("jj 0.9.0 is too old"));
  expect(box.exists(box.kikiHome)).toBe(false);
});

test("a repo is unregistered only once its threads are closed, and recovered files stay", async () => {
  const box = sandbox();
  const repo = await box.repo("app", { files: { ".gitignore": "notes\n" } });
  const { id } = await repo.kkJson("init");
  (await repo.newThread("a")).write("notes", "private");
  expect(await repo.kkTry("repo", "unregister", ".")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("1 open thread: a"),
  });
  await repo.kkApprove("close", "a");

  expect((await repo.kkApprove("repo", "unregister", ".", "--keep-state")).code).toBe(0);
  expect(await box.kkJson("ls", "--all")).toEqual([]);
  expect(await repo.kkJson("init")).toMatchObject({ id, threads: { closed: 1 } });

  const { text } = await box.kkApprove("repo", "unregister", "app");
  const state = box.at(`${box.kikiHome}/repos/${id}`);
  expect(text).toContain(`kept ${state.file("recovery")}/`);
  expect(fs.readdirSync(state.path)).toEqual(["recovery"]);
  expect(await state.sh("find . -name notes -exec cat {} +")).toBe("private");
  expect((await repo.kkJson("init")).id).not.toBe(id);
});
