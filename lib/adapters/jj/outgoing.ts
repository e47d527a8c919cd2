import type { OutgoingCommit } from "../../model/publish/tidy.ts";
import type { Environment } from "../../ports/run.ts";
import { type Jj, jsonLines, quoted } from "./runner.ts";
import { git } from "./trees.ts";
import { byCommit } from "./workspaces.ts";

export const anyOf = (revsets: readonly string[]) => `(${revsets.join(" | ") || "none()"})`;
export const bookmarkRev = (name: string) => `bookmarks(exact:${quoted(name)})`;
/** On any remote: a fork's trunk and its upstream's are both out of a pull request's way. */
export const remoteTrunkRev = (trunk: string) => `remote_bookmarks(exact:${quoted(trunk)})`;
export const remoteBranchRev = (remote: string, branch: string) =>
  `remote_bookmarks(exact:${quoted(branch)}, exact:${quoted(remote)})`;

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
export async function readOutgoing(jj: Jj, operation: string, revset: string, { files = false } = {}) {
  const template = `${object({ ...FIELDS, files: files ? FILES : '"[]"' })} ++ "\\n"`;
  return jsonLines<OutgoingCommit>(
    await jj.read(operation, ["log", "--no-graph", "--reversed", "-r", revset, "-T", template]),
  );
}

/** Whether none of the commits has been rewritten or abandoned. */
export async function allVisible(jj: Jj, operation: string, ids: readonly string[]): Promise<boolean> {
  const template = 'if(hidden, "gone")';
  return (
    (await jj.read(operation, ["log", "--no-graph", "-r", anyOf(ids.map(byCommit)), "-T", template])) === ""
  );
}

/** Whether the two commits of each pair hold the same files. */
export async function sameTrees(jj: Jj, pairs: readonly [string, string][]): Promise<boolean> {
  const differing = pairs.filter(([a, b]) => a !== b);
  if (differing.length === 0) return true;
  const input = differing.flatMap((pair) => pair.map((id) => `${id}^{tree}\n`)).join("");

  const trees = (await git(jj, ["cat-file", "--batch-check=%(objectname)"], { input })).split("\n");
  return differing.every((_, i) => Boolean(trees[2 * i]) && trees[2 * i] === trees[2 * i + 1]);
}

/** The paths of the files that may be the repo's pull request template. */
export async function templatePaths(jj: Jj, operation: string, commit: string): Promise<string[]> {
  const args = ["file", "list", "-r", byCommit(commit), "-T", 'json(path) ++ "\\n"'];
  return jsonLines<string>(
    await jj.read(operation, [...args, 'root-glob-i:"{.github/,docs/,}pull_request_template*"']),
  );
}

export function readDiff(jj: Jj, operation: string, commit: string): Promise<string> {
  return jj.read(operation, ["diff", "--git", "-r", byCommit(commit)]);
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
    String(settings.get(key) || (await git(jj, ["config", key], { env })).trim());
  const [JJ_USER, JJ_EMAIL] = [await setting("user.name"), await setting("user.email")];
  return {
    env: { ...env, JJ_USER, JJ_EMAIL },
    isKnown: Boolean(JJ_USER && JJ_EMAIL),
    signsOnPush: settings.get("git.sign-on-push") === true,
  };
}

/** A jj whose writes have the user's environment, which says who they are and how they sign. */
export const asUser = (jj: Jj, env: Environment): Jj => ({
  ...jj,
  write: (args, options) => jj.write(args, { env, ...options }),
});

/** Abandons the commits without changing any other's files: a child takes over their changes. */
export const dissolve = (jj: Jj, revset: string) =>
  jj.write(["abandon", "--retain-bookmarks", "--restore-descendants", revset]);

/** Takes a blank commit out of its chain, and leaves it to the workspace that has it checked out. */
export const setAside = (jj: Jj, revset: string) =>
  jj.write(["rebase", "-r", revset, "-o", `parents(${revset})`]);

/** Any rewrite fills in a missing author and committer. */
export const attribute = (jj: Jj, revset: string) => jj.write(["metaedit", "--force-rewrite", revset]);

export const signUnpushed = (jj: Jj, heads: string) =>
  jj.write(["sign", "-r", `(remote_bookmarks()..${heads}) & mine() & ~signed()`]);

/** Puts the commits on `parents`, and under `children` if there are any. */
export const insertBetween = (jj: Jj, commits: string, parents: string[], children: string[]) =>
  jj.write([
    ...["rebase", "-r", commits],
    ...parents.flatMap((id) => [children.length > 0 ? "--insert-after" : "-o", byCommit(id)]),
    ...children.flatMap((id) => ["--insert-before", byCommit(id)]),
  ]);

export const renewChangeIds = (jj: Jj, revset: string) =>
  jj.write(["metaedit", "--update-change-id", revset]);

/** Hides again what is only there because a fetch of `head` brought it back. */
export function forgetFetched(jj: Jj, head: string) {
  const wanted = `(working_copies() | bookmarks() | (visible_heads() ~ ::${byCommit(head)}))`;
  return jj.write(["abandon", `(${wanted}..${byCommit(head)}) & ::visible_heads() & mutable()`]);
}
