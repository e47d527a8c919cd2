import { expect } from "vitest";
import { repoPaths } from "../../lib/model/home.ts";
import { type Folder, sandbox } from "./sandbox.ts";

/** A repo with a child that has unrecorded edits, and another repo beside it. */
export async function twoRepos() {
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
  };
  const worksAgain = async () => {
    await cascadesAgain();
    expect((await repo.newThread("more")).summary.lifecycle).toBe("Active");
  };
  return { box, repo, base, child, state, othersWork, cascadesAgain, worksAgain };
}

export async function expectError(from: Folder, line: string, cause: RegExp, hint = /./) {
  const { code, stderr } = await from.kkTry(...line.split(" "));
  const [error, advice, ...more] = stderr.split("\n").filter((row) => row && !/^(…|warning)/.test(row));
  expect({ code, error, advice, more }, `kk ${line}`).toEqual({
    code: 1,
    error: expect.stringMatching(cause),
    advice: expect.stringMatching(hint),
    more: [],
  });
}

export const NEW = "new more --harness shell";
