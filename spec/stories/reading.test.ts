import { expect, test } from "vitest";
import { sandbox, until } from "../support/sandbox.ts";

async function stack() {
  const box = sandbox();
  const repo = await box.repo("app", { init: true });
  const base = await repo.newThread("base");
  await base.sh("echo one > base.txt; jj commit -m 'Lay the base'");
  const auth = await repo.newThread("auth", "--follows", "base");
  await auth.sh("echo login > auth.txt; jj commit -m 'Add login'");
  return { box, repo, base, auth };
}

test("kk ls lists this repo, or all of them, and closed threads when asked", async () => {
  const { box, repo } = await stack();
  const site = await box.repo("site", { init: true });
  expect(await site.kkTry("ls")).toEqual({ code: 0, stdout: "", stderr: "no threads: `kk new` makes one\n" });
  await site.newThread("year");
  await site.kkApprove("close", "year");
  const names = async (from, ...flags) =>
    (await from.kkJson("ls", ...flags)).map((it) => `${it.repo}/${it.name}`);

  expect(await names(repo)).toEqual(["app/base", "app/auth"]);
  expect(await names(site, "--all")).toEqual(["site/year"]);
  expect(await names(site, "--all-repos")).toEqual(["app/base", "app/auth"]);
  expect(await names(box, "--all")).toEqual(["app/base", "app/auth", "site/year"]);
  expect(await repo.kk("ls")).toMatch(/^THREAD .*\nbase .*in sync.*\nauth .*←● base/);
  expect(await box.kk("ls", "--all")).toMatch(/^REPO[\s\S]*\nsite +year .*closed/i);
  expect(await repo.kk()).toMatch(/kk new[\s\S]*\nauth /);
});

test("kk log draws the current thread and its ancestors revision by revision", async () => {
  const { repo, base, auth } = await stack();
  const revisions = async (from, ...flags) =>
    (await from.kkJson("log", ...flags)).map(
      (thread) => thread.revisions?.map((it) => it.description) ?? null,
    );

  expect(await revisions(auth)).toEqual([
    ["", "Lay the base"],
    ["", "Add login"],
  ]);
  expect(await revisions(base)).toEqual([["", "Lay the base"], null]);
  expect(await revisions(auth, "--no-stack")).toEqual([null, null]);
  expect(await repo.kk("log", "--wide")).toMatch(/^●─auth .*idle.*\n●─base .*\n●─main$/);
  expect(await auth.kk("log", "-r", "main..@")).toMatch(/^@ .*\n○ .* Add login\n○ .* Lay the base$/);
  expect(await auth.kkTry("log", "-r", "nope(")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: jj: .*revset.*\nhint: .*\n$/),
  });
});

test("kk status works in a stale workspace with edits, and moves no file", async () => {
  const { repo, base, auth } = await stack();
  auth.write("draft.txt", "unrecorded\n");
  await base.sh("echo two > base.txt; jj squash");

  const operation = () => repo.jj("op", "log", "--ignore-working-copy", "-n1", "-Tid");
  const before = await operation();
  const shown = await auth.kk("status");
  expect(shown).toMatch(
    /^app\/auth .*\nhead [\s\S]*cascade +↻ pending[\s\S]*follows +base[\s\S]*Working copy/,
  );
  expect(await auth.kk("status", "--no-jj")).not.toContain("Working copy");
  expect(await operation()).toBe(before);

  const diff = await repo.kk("status", "auth", "--diff");
  expect(diff).toMatch(/\nA draft\.txt\n[\s\S]*\+login[\s\S]*\+unrecorded/);
  expect(diff).not.toContain("base.txt");
  expect(await repo.kk("status", "auth", "--diff", "--stat")).toContain("2 files changed");
  expect([auth.read("base.txt"), auth.read("draft.txt")]).toEqual(["one\n", "unrecorded\n"]);
});

test("reading in a loop beside someone's commits leaves no stale or divergent copy", async () => {
  const { repo, auth } = await stack();
  let isWorking = true;
  const work = auth.sh('for n in $(seq 15); do echo $n > n.txt; jj commit -m "Step $n"; done').finally(() => {
    isWorking = false;
  });
  while (isWorking) for (const command of ["ls", "status", "log"]) await auth.kk(command);
  await work;
  expect(await auth.jj("log", "--no-graph", "-r", "divergent()")).toBe("");
  expect(await repo.jj("op", "log", "--no-graph", "-T", 'if(parents.len() > 1, "merge")')).toBe("");
});

test("kk wait returns on the event, through a daemon crash, or times out", async () => {
  const { box, repo, base, auth } = await stack();
  await base.sh("echo two > base.txt; jj squash");
  expect(await repo.kkTry("wait", "auth", "base", "--for", "in-sync", "--timeout", "0.2")).toMatchObject({
    code: 124,
    stderr: expect.stringContaining("auth is pending"),
  });
  expect(await repo.kk("wait", "auth", "base", "--for", "in-sync", "--any")).toBe("base is in sync");
  expect(await repo.kk("wait", "auth", "--timeout", "0")).toBe("auth is idle");
  expect(await repo.kkTry("wait", "nobody")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("base, auth"),
  });

  const waiting = repo.kkTry("wait", "auth", "--for", "in-sync");
  await until(() => waiting.soFar.stderr.includes("waiting for auth"));
  await box.killDaemon();
  await auth.kk("sync");
  expect(await waiting).toMatchObject({ code: 0, stdout: "auth is in sync\n" });
});

test("kk wait exits 3 when the thread needs a person", async () => {
  const { repo, base, auth } = await stack();
  auth.write("base.txt", "mine\n");
  await base.sh("echo theirs > base.txt; jj squash");
  const waiting = repo.kkTry("wait", "auth", "--for", "in-sync");
  await auth.kkTry("sync");
  expect(await waiting).toMatchObject({ code: 3, stderr: expect.stringContaining("auth needs a person") });
});
