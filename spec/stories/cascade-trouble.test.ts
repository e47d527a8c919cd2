import { describe, expect, test } from "vitest";
import { type Folder, until } from "../support/sandbox.ts";
import { editLine, expectTidy, forceParking, pair, plansOf, untilCascade } from "../support/stack.ts";
import { jjRead, recovered, revisions, summaryOf } from "../support/threads.ts";

async function takeWayOut(repo: Folder, plans: string[], plan = plans[0]) {
  await untilCascade(repo, "child", "conflicted");
  expect((await repo.kkTry("sync", "child")).code).toBe(3);
  expect(await plansOf(repo, "child")).toEqual(plans);
  expect((await repo.kkApprove("repair", "child", "--apply", plan)).code).toBe(0);
  expect((await repo.kkJson("sync", "child")).cascade).toBe("in sync");
}

describe("edits that someone's jj command took off the disk", () => {
  test("come back after update-stale", async () => {
    const { repo, parent, child } = await pair();
    child.write("unrecorded.txt", "mine\n");
    await parent.sh("echo 2 > parent.txt; jj status");
    await child.jj("workspace", "update-stale");
    expect(child.exists("unrecorded.txt")).toBe(false);
    await child.kk("sync");
    expect([child.read("unrecorded.txt"), child.read("parent.txt")]).toEqual(["mine\n", "2\n"]);
    await expectTidy(repo, parent, child);
  });

  test("come back after an update-stale that follows a cascade, whatever is committed next", async () => {
    const { repo, parent, child } = await pair();
    editLine(child, 10, "first");
    await forceParking(child);
    editLine(parent, 1, "parent");
    await parent.jj("status");
    await child.kk("sync");
    await repo.kk("daemon", "stop");
    child.write("shared.txt", child.read("shared.txt").replace("first", "second"));
    await child.sh("jj workspace update-stale; jj commit -m Meanwhile");
    expect(child.read("shared.txt")).toContain("first");
    expect((await child.kkJson("sync")).cascade).toBe("in sync");
    expect(child.read("shared.txt")).toContain("line 9\nsecond\nline 11");
    await expectTidy(repo, parent, child);
  });

  test("stay after an undo in another workspace", async () => {
    const { repo, parent, child } = await pair();
    await child.sh("echo mine > recorded.txt; jj status");
    await parent.jj("undo");
    expect(await child.kk("sync")).toContain("kiki put them back");
    expect(await child.jj("diff", "--name-only")).toContain("recorded.txt");
    await expectTidy(repo, parent, child);
  });

  test("stay deleted, if the head has got them again by another way", async () => {
    const { repo, parent, child } = await pair();
    await repo.kk("daemon", "stop");
    await child.sh("echo mine > brief.txt; jj status");
    const [recorded] = await revisions(child, "@", "commit_id");
    await parent.sh(
      `jj undo; echo 2 > parent.txt; jj status; jj restore --from ${recorded} --into child@ brief.txt`,
    );
    child.remove("brief.txt");
    await child.kk("sync");
    expect([child.exists("brief.txt"), child.read("parent.txt")]).toEqual([false, "2\n"]);
    await expectTidy(repo, parent, child);
  });

  test("are named after an undo in their own", async () => {
    const { child } = await pair();
    // Dated back, as jj refuses to make the very same commit twice in one second.
    await child.sh("echo mine > recorded.txt; JJ_TIMESTAMP=2020-01-01T00:00:00Z jj status; jj undo");
    const [, commit] = (await child.kk("sync")).match(/They are in commit (\w+).*- recorded.txt/s);
    await child.jj("restore", "--from", commit, "recorded.txt");
    expect(child.read("recorded.txt")).toBe("mine\n");
  });
});

test("jj's false refusal to run after concurrent operations is mended, with the edits kept", async () => {
  const { repo, parent, child } = await pair();
  const early = await jjRead(repo, "op", "log", "--no-graph", "-n1", "-T", "id");
  const busy = "for n in 1 2 3 4 5 6; do jj --ignore-working-copy bookmark create -r main x$$-$n; done";
  await child.sh("echo 2 > child.txt; jj status");
  await child.sh(busy);
  await parent.jj("--at-op", early, "bookmark", "create", "-r", "main", "concurrent");
  child.write("child.txt", "3\n");
  expect((await child.run("jj", "status")).stderr).toContain("sibling");
  await child.kk("sync");
  expect(await child.jj("file", "show", "child.txt")).toBe("3");
});

describe("a cascade stops before it would", () => {
  test("overwrite an ignored file, or a large one", async () => {
    const { box, repo, parent, child } = await pair();
    const large = "x".repeat(2 ** 21);
    child.write("settings.local", "secret\n");
    child.write("dump.sql", large);
    await parent.sh(
      "echo shared > settings.local; echo small > dump.sql; jj file track --include-ignored settings.local; jj status",
    );
    expect((await child.kkTry("sync")).stdout).toContain("2 ignored or untracked files");
    expect([child.read("settings.local"), child.read("dump.sql")]).toEqual(["secret\n", large]);
    await takeWayOut(repo, ["set-aside", "retry"]);
    expect([child.read("settings.local"), recovered(box, "settings.local")]).toEqual([
      "shared\n",
      ["secret\n"],
    ]);
    expect(await revisions(repo, 'diff_lines(substring:"secret")')).toEqual([]);
  });

  test("stop ignoring a file, and goes on once that is out of the way", async () => {
    const { repo, parent, child } = await pair();
    child.write(".env", "secret\n");
    await parent.sh("echo '*.local' > .gitignore; jj status");
    expect((await child.kkTry("sync")).stdout).toContain('".env"');
    expect(await revisions(repo, 'files("root:.env")')).toEqual([]);
    child.remove(".env");
    expect((await child.kkJson("sync")).cascade).toBe("in sync");
    expect(child.read(".gitignore")).toBe("*.local\n");
  });
});

describe("kiki does not guess when", () => {
  test("the parent moves elsewhere; and it clears by itself if the parent comes back", async () => {
    const { repo, parent, child } = await pair();
    const [work] = await revisions(parent, "@");
    await parent.jj("new", "main");
    await untilCascade(repo, "child", "conflicted");
    await parent.jj("edit", work);
    await untilCascade(repo, "child", "in sync");

    await parent.sh("jj new main -m Afresh; echo 1 > afresh.txt; jj status");
    editLine(child, 1, "child");
    await takeWayOut(repo, ["follow-parent", "detach"]);
    expect(["afresh.txt", "child.txt", "parent.txt"].map((name) => child.exists(name))).toEqual([
      true,
      true,
      false,
    ]);
    expect(child.read("shared.txt")).toContain("child");
    await expectTidy(repo, parent, child);
  });

  test("the child squashes its work into the parent", async () => {
    const { repo, parent, child } = await pair();
    await child.jj("squash", "-u");
    await takeWayOut(repo, ["move-work-back", "detach"]);
    await parent.kk("sync");
    expect([parent.exists("child.txt"), await child.jj("diff", "--name-only")]).toEqual([false, "child.txt"]);
    await expectTidy(repo, parent, child);
  });

  test("the child squashes its work into a commit that the parent has left", async () => {
    const { repo, parent, child } = await pair();
    await parent.jj("new", "main", "-m", "Afresh");
    await child.jj("squash", "-u");
    await until(async () => expect(await plansOf(repo, "child")).toContain("move-work-back"));
    await repo.kkApprove("repair", "child", "--apply", "move-work-back");
    await takeWayOut(repo, ["follow-parent", "detach"]);
    expect([child.exists("child.txt"), child.exists("parent.txt")]).toEqual([true, false]);
    await expectTidy(repo, parent, child);
  });

  test("that work was moved back, and update-stale then snapshots the state from before", async () => {
    const { repo, parent, child } = await pair();
    await child.jj("squash", "-u");
    await untilCascade(repo, "child", "conflicted");
    await repo.kkApprove("repair", "child", "--apply", "move-work-back");
    editLine(child, 3, "later");
    await child.jj("workspace", "update-stale");
    await child.kk("sync");
    expect([child.read("child.txt"), child.read("shared.txt").includes("later")]).toEqual(["1\n", true]);
    await parent.kk("sync");
    await expectTidy(repo, parent, child);
  });

  test("the child's commits are not one chain", async () => {
    const { repo, child } = await pair();
    await child.sh("jj new --no-edit main -m Side; jj new @ 'subject(Side)'");
    await takeWayOut(repo, ["detach"]);
    expect((await summaryOf(repo, "child")).follows).toBe(null);
  });

  test("two people rewrite one change", async () => {
    const { repo, parent, child } = await pair();
    await child.jj("new");
    const before = await jjRead(repo, "op", "log", "--no-graph", "-n1", "-T", "id");
    await child.jj("describe", "@-", "-m", "One way");
    await child.jj("--at-op", before, "describe", "@-", "-m", "Another way");
    await takeWayOut(repo, ["converge"]);
    expect(await child.jj("log", "-r", "@-", "-T", "description")).toMatch(/(?=.*One way)(?=.*Another way)/s);
    await expectTidy(repo, parent, child);
  });
});

test.each([
  ...["begun", "moved", "finishing"].map((step) => [step, "a direct merge"]),
  ...["begun", "parked", "moved", "finishing"].map((step) => [step, "parking"]),
])("a daemon that dies at the step '%s' of %s finishes the update when it is back", async (step, way) => {
  const { box, repo, parent, child } = await pair();
  await repo.kk("daemon", "stop");
  editLine(parent, 1, "parent");
  await parent.jj("status");
  editLine(child, 15, "child");
  if (way === "parking") await forceParking(child);
  await repo.kk("daemon", "start", { env: { KKD_CRASH_AT: `cascade:${step}` } });
  expect((await child.kkTry("sync")).code).toBe(1);
  await until(() => !box.daemonPid());
  editLine(child, 10, "meanwhile");
  expect(await child.kk("sync")).toContain("- shared.txt");
  expect(child.read("shared.txt")).toMatch(/parent.*meanwhile.*child/s);
  await expectTidy(repo, parent, child);
});

test("a daemon that was away walks every operation that it missed, through a fork", async () => {
  const { repo, parent, child } = await pair();
  await repo.kk("daemon", "stop");
  child.write("unrecorded.txt", "mine\n");
  await parent.sh("echo 2 > parent.txt; jj status");
  await child.jj("workspace", "update-stale");
  await parent.sh("for n in $(seq 40); do jj --ignore-working-copy describe -m $n; done");
  await child.kk("sync");
  expect([child.read("unrecorded.txt"), child.read("parent.txt")]).toEqual(["mine\n", "2\n"]);
  await expectTidy(repo, parent, child);
});
