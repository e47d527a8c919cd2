import { expect, test } from "vitest";
import { advanceBookmark, bookmarkTip } from "../../lib/adapters/jj/bookmark-move.ts";
import { repoJj } from "../../lib/adapters/jj/repo-files.ts";
import { run } from "../../lib/adapters/run.ts";
import { sandbox } from "../support/sandbox.ts";

/** A repo, and a commit on top of main that was made in another workspace. */
async function repoWithWork(kind = "colocated") {
  const box = sandbox();
  const repo = await box.repo("app", { kind });
  await repo.jj("workspace", "add", "-r", "main", "../side");
  const side = repo.at("../side");
  await side.sh("echo new > new.txt; jj commit -m Work");
  const idOf = (revset) =>
    side.jj("--ignore-working-copy", "log", "--no-graph", "-r", revset, "-T", "commit_id");
  const world = {
    home: box.kikiHome,
    run: (program, args, options) => run(program, args, { ...options, env: box.env }),
  };
  const site = { jj: repoJj(world, { id: "app", root: repo.path }, "test"), root: repo.path };
  return { repo, side, site, idOf, start: await idOf("main"), work: await idOf("@-") };
}

test("git stays on its branch, with its edits and its index", async () => {
  const { repo, site, idOf, start, work } = await repoWithWork();
  await repo.sh("echo staged > README.md; git add README.md; echo later >> README.md");
  expect(await advanceBookmark(site, "main", start, work)).toBe(true);
  expect(await repo.git("status", "--short", "--branch")).toBe("## main\nMM README.md");
  expect([await repo.git("rev-parse", "HEAD"), await idOf("main")]).toEqual([work, work]);
  expect(await repo.jj("diff", "--summary")).toBe("M README.md");
  expect(await repo.git("branch", "--show-current")).toBe("main");
});

test("a linked git worktree that is on the branch moves with it", async () => {
  const { repo, site, start, work } = await repoWithWork();
  await repo.sh("git switch -q -c other; git worktree add -q '../linked tree' main");
  expect(await advanceBookmark(site, "main", start, work)).toBe(true);
  expect([repo.read("../linked tree/new.txt"), repo.exists("new.txt")]).toEqual(["new\n", false]);
});

test.each(["colocated", "jj"])(
  "where git is not on the branch, no file of a %s checkout moves",
  async (kind) => {
    const { repo, site, idOf, start, work } = await repoWithWork(kind);
    await repo.sh("echo mine > mine.txt; jj commit -m Mine");
    expect(await advanceBookmark(site, "main", start, work)).toBe(true);
    expect([await idOf("main"), await idOf("main@git"), repo.exists("new.txt")]).toEqual([work, work, false]);
  },
);

test("a commit made with git is seen, and stops the move", async () => {
  const { repo, site, start, work } = await repoWithWork();
  await repo.sh("echo mine > mine.txt; git add mine.txt; git commit -qm Mine");
  expect(await advanceBookmark(site, "main", start, work)).toBe(false);
  expect(await bookmarkTip(site, "main")).toBe(await repo.git("rev-parse", "main"));
  expect([await repo.jj("diff", "--summary"), await repo.git("status", "-sb")]).toEqual(["", "## main"]);
});

test("it never moves sideways, or onto a workspace's @", async () => {
  const { side, site, idOf, start, work } = await repoWithWork();
  await expect(advanceBookmark(site, "main", start, await idOf("@"))).rejects.toThrow("a workspace's @");
  await side.jj("bookmark", "create", "ahead", "-r", work);
  await expect(advanceBookmark(site, "ahead", work, start)).rejects.toThrow("does not descend");
  expect(await idOf("main")).toBe(start);
});
