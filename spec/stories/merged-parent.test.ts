import { expect, test } from "vitest";
import {
  approved,
  commit,
  expectNoTwins,
  hostedRepo,
  publish,
  stackOf,
  summaryBecomes,
} from "../support/publishing.ts";
import { until } from "../support/sandbox.ts";

const METHODS = ["squash", "rebase", "merge"] as const;
const FATES = ["kept", "deleted after"] as const;

test.each([
  ...METHODS.flatMap((method) => FATES.map((fate) => [method, fate] as const)),
  ["squash", "deleted with the merge"] as const,
])("three levels merge from the bottom by %s, each branch %s", async (method, fate) => {
  const { repo, remote, notifications } = await hostedRepo();
  const names = ["a", "b", "c"];
  const threads = await stackOf(repo, ...names);
  await publish(threads[0], "--downstack", "--ready");
  threads[2].write("unpublished.txt", "still being written\n");

  for (const [level, parent] of ["a", "b"].entries()) {
    const [child, above] = [names[level + 1], names.slice(level + 1)];
    remote.commit("main", "Unrelated", { [`before-${parent}.txt`]: "" });
    const merged = remote.merge(parent, method, fate);
    remote.commit("main", "Unrelated too", { [`after-${parent}.txt`]: "" });
    const pushedBefore = remote.tip(child);

    await summaryBecomes(repo, parent, { merged: true, pr: { state: "merged" } });
    for (const name of above) await repo.kk("sync", name);
    await summaryBecomes(repo, child, { cascade: "in sync", remoteUpdatePending: true, follows: parent });
    expect(await repo.kk("ls")).toMatch("remote update pending");
    expect(remote.tip(child)).toBe(pushedBefore);

    expect(await approved(repo, "approve")).toMatch(`force-push ${child}`);
    await summaryBecomes(repo, child, { remoteUpdatePending: false, follows: null });
    expect(remote.pull(child)).toMatchObject({ state: "OPEN", base: "main" });
    expect(remote.git("rev-parse", `${child}~2`)).toBe(merged);
    expect(remote.tip(parent) !== undefined).toBe(fate === "kept");
    for (const name of above) {
      expect(remote.files(name)).toEqual([`${name}.txt`]);
      expect(remote.subjects(name)).toEqual([`Start ${name}`, `Finish ${name}`]);
    }
  }
  remote.merge("c", method, fate);
  expect(remote.pulls.map(({ state }) => state)).toEqual(["MERGED", "MERGED", "MERGED"]);
  expect(threads[2].read("unpublished.txt")).toBe("still being written\n");
  expect(await repo.jj("--ignore-working-copy", "log", "-r", "conflicts()")).toBe("");
  await expectNoTwins(repo);

  expect(await approved(repo, "close", "--merged")).toMatch(
    /Close 3 merged threads[\s\S]*Not in the merge, and kept/,
  );
  expect(await repo.kkJson("ls")).toEqual([]);
  expect(notifications()).not.toMatch(/closed without merging|someone else|conflict/);
});

test("an unpublished child only moves, and the parent's unpushed work is named and kept", async () => {
  const { repo, remote, notifications } = await hostedRepo();
  const [nav] = await stackOf(repo, "nav");
  await publish(nav, "--ready");
  await commit(nav, "Never pushed", { "late.txt": "late\n" });
  const auth = await repo.newThread("auth", "--follows", "nav");
  auth.write("auth.txt", "auth\n");
  await repo.sh("git checkout -q main; echo staged > staged.txt; git add staged.txt");
  const mainCheckout = () => repo.sh("git rev-parse --symbolic-full-name HEAD; git status --porcelain");
  const untouched = await mainCheckout();
  remote.merge("nav", "squash", "deleted after");

  await until(() => /#1 was merged, without 1 commit: \w+ Never pushed/.test(notifications()));
  expect(await auth.kk("sync")).toMatch(/nav, was merged.*Never pushed/);
  expect(await auth.kkJson("status")).toMatchObject({
    follows: null,
    remoteUpdatePending: false,
    cascade: "in sync",
  });
  expect([auth.read("auth.txt"), auth.read("nav.txt"), auth.exists("late.txt")]).toEqual([
    "auth\n",
    "nav\n",
    false,
  ]);
  expect(nav.read("late.txt")).toBe("late\n");
  expect(await nav.kk("status")).toMatch("Never pushed");
  expect(await repo.kkJson("approve", "--list")).toEqual([]);
  expect(await mainCheckout()).toBe(untouched);
});

test("a stack carries on through closed threads, and `kk publish` does a remote update that was declined or failed", async () => {
  const { github, repo, remote } = await hostedRepo();
  const [a, , c] = await stackOf(repo, "a", "b", "c");
  await publish(a, "--downstack", "--ready");
  for (const name of ["a", "b"]) await approved(repo, "close", name);
  remote.merge("a", "squash", "deleted after");
  await summaryBecomes(repo, "b", { remoteUpdatePending: true });

  const declining = repo.kkTerminal("approve");
  await declining.answer("n");
  await declining.exited;
  await c.kk("sync");
  github.intercept = ({ body }) => body.includes("updatePullRequest") && "drop";
  expect((await c.kkApprove("publish")).code).toBe(1);
  expect(remote.tip("a")).toBeDefined();
  github.intercept = undefined;
  await publish(c);
  expect(remote.tip("a")).toBeUndefined();
  expect([remote.pull("b").base, remote.files("b"), remote.files("c")]).toEqual([
    "main",
    ["b.txt"],
    ["c.txt"],
  ]);
  await summaryBecomes(repo, "b", { remoteUpdatePending: false, follows: null });
  await repo.kk("reopen", "b");
  await expectNoTwins(repo);
});

test("a user's own fetch before kiki's poll does the child no harm", async () => {
  const { box, repo, remote } = await hostedRepo();
  const [nav, auth] = await stackOf(repo, "nav", "auth");
  await publish(nav, "--ready");
  await box.killDaemon();
  remote.merge("nav", "squash", "deleted after");
  await repo.jj("git", "fetch");

  await summaryBecomes(repo, "nav", { merged: true });
  await auth.kk("sync");
  await publish(auth);
  expect(remote.pull("auth").base).toBe("main");
  expect(remote.subjects("auth")).toEqual(["Start auth", "Finish auth"]);
});

test("a real conflict with the trunk holds the remote update only until it is resolved", async () => {
  const { repo, remote } = await hostedRepo();
  const [, auth] = await stackOf(repo, "nav", "auth");
  await publish(auth, "--ready");
  remote.commit("main", "Someone else's auth", { "auth.txt": "theirs\n" });
  remote.merge("nav", "squash");
  await summaryBecomes(repo, "nav", { merged: true });
  expect((await auth.kkTry("sync")).code).toBe(3);
  await until(async () => (await auth.kkTry("status")).stdout.includes("still has a conflict"));

  auth.write("auth.txt", "both\n");
  await auth.kk("sync");
  await until(async () => (await repo.kkJson("approve", "--list")).length > 0);
  expect(await approved(repo, "approve")).toMatch("as its conflict was resolved later");
  expect([remote.pull("auth").base, remote.git("show", "auth:auth.txt")]).toEqual(["main", "both"]);
  await summaryBecomes(repo, "auth", { cascade: "in sync", remoteUpdatePending: false, follows: null });
  await expectNoTwins(repo);
});
