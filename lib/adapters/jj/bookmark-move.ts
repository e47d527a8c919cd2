import { existsSync } from "node:fs";
import { join } from "node:path";
import { KikiError } from "../../model/errors.ts";
import { plainText, shortId } from "../../model/text.ts";
import { type Jj, jjIn, jsonLines, quoted } from "./runner.ts";
import { git } from "./trees.ts";

/** jj for the whole repo, and the repo's main checkout. Each function here needs the repo's write lock. */
export interface Site {
  jj: Jj;
  root: string;
}

const isColocated = (root: string) => existsSync(join(root, ".git"));

async function gitBranch(jj: Jj, name: string): Promise<string | null> {
  return (await git(jj, ["rev-parse", "--quiet", "--verify", `refs/heads/${name}`])).trim() || null;
}

async function jjBookmark(jj: Jj, name: string) {
  const template = `"[" ++ json(remote) ++ "," ++ json(added_targets.map(|c| c.commit_id())) ++ "]\\n"`;
  const args = ["bookmark", "list", "--all-remotes", `exact:${quoted(name)}`, "-T", template];
  const rows = jsonLines<[remote: string | null, targets: string[]]>(await jj.write(args));
  const targets = (remote: string | null) => rows.find((row) => row[0] === remote)?.[1] ?? [];
  return { local: targets(null), seenInGit: targets("git")[0] ?? null };
}

/** Where the bookmark is, once what the user did with git is taken in. Null if there is no such bookmark. */
export async function bookmarkTip({ jj, root }: Site, name: string): Promise<string | null> {
  let [inGit, bookmark] = await Promise.all([gitBranch(jj, name), jjBookmark(jj, name)]);
  if (inGit !== bookmark.seenInGit) {
    // With --ignore-working-copy jj would note git's new HEAD without following it, and later detach it.
    const args = ["git", "import"];
    await (isColocated(root) ? jjIn(jj.run, root, "import").withFiles(args) : jj.write(args));
    bookmark = await jjBookmark(jj, name);
  }
  if (bookmark.local.length > 1) {
    throw new KikiError(
      "failed",
      `the bookmark ${name} is conflicted`,
      "choose its commit with `jj bookmark set`",
    );
  }
  return bookmark.local[0] ?? null;
}

/** The git checkout that is on this branch, if one is. */
async function checkoutOn({ jj, root }: Site, name: string): Promise<string | undefined> {
  if (!isColocated(root)) return undefined;
  const { stdout } = await jj.run("git", ["-C", root, "worktree", "list", "--porcelain", "-z"]);
  const entry = stdout.split("\0\0").find((lines) => lines.split("\0").includes(`branch refs/heads/${name}`));
  return entry?.split("\0")[0]?.slice("worktree ".length);
}

/** Why a bookmark may not make this move, if it may not. */
async function faultOfMove(jj: Jj, from: string | null, to: string): Promise<string | undefined> {
  const added = from ? `${from}..${to}` : `::${to}`;
  const faults = [
    [`${from ?? "none()"} ~ ::${to}`, `${shortId(to)} does not descend from it`],
    [`working_copies() & ::${to}`, "it would rest on a workspace's @, which the next snapshot rewrites"],
    [`conflicts() & ${added}`, "it would gain a commit with a conflict"],
  ] as const;
  const template = faults
    .map(([revset], i) => `if(self.contained_in(${quoted(revset)}), "${i}")`)
    .join(" ++ ");
  const revset = faults.map(([each]) => `(${each})`).join(" | ");
  const found = await jj.write(["log", "--no-graph", "-n1", "-r", revset, "-T", template]);
  return faults.find((_, i) => found.includes(String(i)))?.[1];
}

/** Moves the bookmark forward, in jj and in git. False, with nothing done, if it is no longer at `from`. */
export async function advanceBookmark(
  site: Site,
  name: string,
  from: string | null,
  to: string,
): Promise<boolean> {
  const { jj } = site;
  const [tip, checkout, fault] = await Promise.all([
    bookmarkTip(site, name),
    checkoutOn(site, name),
    faultOfMove(jj, from, to),
  ]);
  if (tip !== from) return false;
  if (fault) throw new KikiError("failed", `${name} cannot move: ${fault}`, "see `jj log`");
  if (checkout) {
    // Were jj to move the branch, it would detach that checkout's HEAD.
    const keepEdits = ["--ff-only", "--no-autostash", "--no-overwrite-ignore"];
    const merge = await jj.run("git", ["-C", checkout, "merge", "--quiet", ...keepEdits, to]);
    if (merge.code !== 0) {
      if ((await bookmarkTip(site, name)) !== from) return false;
      const cause = plainText(
        merge.stderr.replace(/^(error|fatal): |^(Please|Aborting).*/gm, "").replace(/\s+/g, " "),
      );
      const hint = "commit or set aside those changes there";
      throw new KikiError("failed", `git would not move ${name} in ${checkout}: ${cause.trim()}`, hint);
    }
  }
  await jj.write(["bookmark", "set", "-r", to, "--", quoted(name)]);
  await exportToGit(jj);
  return true;
}

export const exportToGit = (jj: Jj) => jj.write(["git", "export"]);
