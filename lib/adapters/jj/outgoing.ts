import type { OutgoingCommit } from "../../model/publish/tidy.ts";
import type { Environment } from "../../ports/run.ts";
import { type Jj, jsonLines, quoted, rootFile } from "./runner.ts";

export const anyOf = (revsets: readonly string[]) => `(${revsets.join(" | ") || "none()"})`;
export const commitRev = (id: string) => `commit_id(${id})`;
export const changeRev = (id: string) => `change_id(${id})`;
export const bookmarkRev = (name: string) => `bookmarks(exact:${quoted(name)})`;
/** On any remote: a fork's trunk and its upstream's are both out of a pull request's way. */
export const remoteTrunkRev = (trunk: string) => `remote_bookmarks(exact:${quoted(trunk)})`;

const object = (fields: Record<string, string>) =>
  `"{" ++ ${Object.entries(fields)
    .map(([name, value]) => `'"${name}":' ++ ${value}`)
    .join(` ++ "," ++ `)} ++ "}"`;

const list = (items: string, item: string) => `"[" ++ ${items}.map(|it| ${item}).join(",") ++ "]"`;

const FIELDS = {
  id: "json(commit_id)",
  changeId: "json(change_id)",
  parents: list("parents", "json(it.commit_id())"),
  description: "json(description)",
  empty: "empty",
  conflict: "conflict",
  divergent: "divergent",
  checkedOut: "(working_copies.len() > 0)",
  attributed: 'if(author.name() && author.email() && committer.name() && committer.email(), "true", "false")',
};
const FILES = list("self.diff().files()", object({ status: "json(it.status())", path: "json(it.path())" }));

/** Parents first. Files are listed only if asked for. */
export async function readCommits(jj: Jj, operation: string, revset: string, { files = false } = {}) {
  const template = `${object({ ...FIELDS, files: files ? FILES : '"[]"' })} ++ "\\n"`;
  return jsonLines<OutgoingCommit>(
    await jj.read(operation, ["log", "--no-graph", "--reversed", "-r", revset, "-T", template]),
  );
}

export async function commitIds(jj: Jj, operation: string, revset: string): Promise<string[]> {
  return jsonLines<string>(
    await jj.read(operation, ["log", "--no-graph", "-r", revset, "-T", 'json(commit_id) ++ "\\n"']),
  );
}

/** Whether none of the commits has been rewritten or abandoned. */
export async function allVisible(jj: Jj, operation: string, ids: readonly string[]): Promise<boolean> {
  const template = 'if(hidden, "gone")';
  return (
    (await jj.read(operation, ["log", "--no-graph", "-r", anyOf(ids.map(commitRev)), "-T", template])) === ""
  );
}

/** Whether `candidate` is one of the commits, or an earlier version of one. */
export async function isVersionOf(jj: Jj, operation: string, candidate: string, ids: readonly string[]) {
  const args = ["evolog", "--no-graph", "-r", anyOf(ids.map(commitRev)), "-T", 'commit.commit_id() ++ "\\n"'];
  return (await jj.read(operation, args)).includes(candidate);
}

/** Whether two versions of a commit make the same change, wherever each of them stands. */
export async function makeSameChange(jj: Jj, operation: string, from: string, to: string): Promise<boolean> {
  return (
    (await jj.read(operation, [
      "interdiff",
      "--name-only",
      `--from=${commitRev(from)}`,
      `--to=${commitRev(to)}`,
    ])) === ""
  );
}

/** Whether the two commits of each pair hold the same files. */
export async function sameTrees(
  jj: Jj,
  operation: string,
  pairs: readonly [string, string][],
): Promise<boolean> {
  const differing = pairs.filter(([a, b]) => a !== b);
  if (differing.length === 0) return true;
  const gitDirectory = (await jj.read(operation, ["git", "root"])).replace(/\n$/, "");
  const input = differing.flatMap((pair) => pair.map((id) => `${id}^{tree}\n`)).join("");
  const args = [`--git-dir=${gitDirectory}`, "cat-file", "--batch-check=%(objectname)"];
  const trees = (await jj.run("git", args, { cwd: "/", input })).stdout.split("\n");
  return differing.every((_, i) => Boolean(trees[2 * i]) && trees[2 * i] === trees[2 * i + 1]);
}

/** The paths of the files that may be the repo's pull request template. */
export async function templatePaths(jj: Jj, operation: string, commit: string): Promise<string[]> {
  const args = ["file", "list", "-r", commitRev(commit), "-T", 'json(path) ++ "\\n"'];
  return jsonLines<string>(
    await jj.read(operation, [...args, 'root-glob-i:"{.github/,docs/,}pull_request_template*"']),
  );
}

export function readFile(jj: Jj, operation: string, commit: string, path: string): Promise<string> {
  return jj.read(operation, ["file", "show", "-r", commitRev(commit), rootFile(path)]);
}

export function readDiff(jj: Jj, operation: string, commit: string): Promise<string> {
  return jj.read(operation, ["diff", "--git", "-r", commitRev(commit)]);
}

export interface Committer {
  /** Names the user to jj. */
  env: Environment;
  isKnown: boolean;
  signsOnPush: boolean;
}

/** Someone who came from git may never have told jj who they are. */
export async function readCommitter(jj: Jj, operation: string, env: Environment): Promise<Committer> {
  const wanted = 'name == "user.name" || name == "user.email" || name == "git.sign-on-push"';
  const template = `if(${wanted}, "[" ++ json(name) ++ "," ++ json(value) ++ "]\\n")`;
  const settings = new Map(
    jsonLines<[string, unknown]>(await jj.read(operation, ["config", "list", "-T", template], { env })),
  );
  const setting = async (key: string) =>
    String(
      settings.get(key) || (await jj.run("git", ["config", key], { env, cwd: jj.directory })).stdout.trim(),
    );
  const [JJ_USER, JJ_EMAIL] = [await setting("user.name"), await setting("user.email")];
  return {
    env: { ...env, JJ_USER, JJ_EMAIL },
    isKnown: Boolean(JJ_USER && JJ_EMAIL),
    signsOnPush: settings.get("git.sign-on-push") === true,
  };
}

/** The ways in which publishing rewrites commits. None of the first five changes any commit's files. */
export function rewrites(jj: Jj, env: Environment) {
  const write = async (args: string[], input = "") => void (await jj.write(args, { env, input }));
  return {
    describe: (revset: string, description: string) => write(["describe", "--stdin", revset], description),
    /** A child takes over their changes. */
    dissolve: (revset: string) => write(["abandon", "--retain-bookmarks", "--restore-descendants", revset]),
    /** Takes a blank commit out of its chain, and leaves it to the workspace that has it checked out. */
    setAside: (revset: string) => write(["rebase", "-r", revset, "-o", `parents(${revset})`]),
    /** A rewrite fills in a missing author and committer. */
    attribute: (revset: string) => write(["metaedit", "--force-rewrite", revset]),
    signUnpushed: (heads: string) =>
      write(["sign", "-r", `(remote_bookmarks()..${heads}) & mine() & ~signed()`]),
    setBookmark: (name: string, revset: string) =>
      write(["bookmark", "set", "--allow-backwards", "-r", revset, "--", quoted(name)]),
    moveOnto: (roots: string, onto: string) => write(["rebase", "-s", roots, "-o", onto]),
    insertAfter: (commits: string, after: string) =>
      write(["rebase", "-r", commits, "--insert-after", after]),
    renewChangeIds: (revset: string) => write(["metaedit", "--update-change-id", revset]),
    /** Hides again what is only there because a fetch of `head` brought it back. */
    forgetFetched(head: string) {
      const fetched = `::${commitRev(head)}`;
      const wanted = `(working_copies() | bookmarks() | (visible_heads() ~ ${fetched}))`;
      return write(["abandon", `(${wanted}..${commitRev(head)}) & ::visible_heads() & mutable()`]);
    },
  };
}
