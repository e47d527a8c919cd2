// Workspaces and thread bookmarks. Each write is safe to repeat, and needs the repo's lock.
import type { Revision } from "../../model/repo-view.ts";
import { together } from "../../model/together.ts";
import { firstCheckOut, hasCheckoutSettings, leaveToJj } from "./first-checkout.ts";
import { type Jj, jjIn, jsonLines, quoted } from "./runner.ts";
import { workspaceNameAt } from "./workspace-files.ts";

export interface Found extends Revision {
  parents: string[];
  subject: string;
  blank: boolean;
}

const FOUND = `"[" ++ separate(",", json(commit_id), json(change_id), json(parents.map(|p| p.commit_id())),
  json(description.first_line()), json(empty && description == "")) ++ "]\\n"`;

const parseFound = (output: string): Found[] =>
  jsonLines<[string, string, string[], string, boolean]>(output).map(
    ([commit, change, parents, subject, blank]) => ({
      commit,
      change,
      parents,
      subject,
      blank,
    }),
  );

const listing = (revset: string) => ["log", "--no-graph", `--revisions=${revset}`, "-T", FOUND];

export const byCommit = (commit: string) => `commit_id(${quoted(commit)})`;
export const headRevset = (workspaceName: string) => `${quoted(workspaceName)}@`;
const exactly = (name: string) => `exact:${quoted(name)}`;

/** Newest first. */
export const findCommits = async (jj: Jj, operation: string, revset: string) =>
  parseFound(await jj.read(operation, listing(revset)));

/** As the user's own `jj log` there would answer: with the workspace's edits, and git's latest refs. */
export const resolveAsUser = async (jj: Jj, revset: string) =>
  parseFound(await jj.withFiles([...listing(revset), "--limit=2"]));

/** With the checkout's files, or jj would note git's new HEAD without following it, and later detach it. */
export const importGitRefs = (main: Jj) => main.withFiles(["git", "import"]);

/**
 * Registers a workspace on a new commit, in a directory that is empty or absent, and gives the way to write its
 * files. Done in one go, jj would also snapshot the checkout that it runs in, or refuse because that is stale.
 */
export async function registerWorkspace(jj: Jj, name: string, directory: string, on = "root()") {
  const add = [
    "workspace",
    "add",
    `--name=${name}`,
    `--revision=${on}`,
    "--sparse-patterns=full",
    "--",
    directory,
  ];
  const [, needsJj] = await together([
    workspaceNameAt(directory) === name ? Promise.resolve("") : jj.write(add),
    hasCheckoutSettings(jj),
  ]);
  if (needsJj) leaveToJj(directory);
  const workspace = jjIn(jj.run, directory, "workspace");
  return { workspace, writeFiles: () => firstCheckOut(workspace) };
}

/** Writes the files of a new, empty commit on `revset`. */
export const checkOutOnTop = (workspace: Jj, revset: string) => workspace.withFiles(["new", revset]);

/** Puts a workspace that has no files yet on that very commit, or on a new one above it. */
export const placeWorkspace = (workspace: Jj, revset: string, inPlace: boolean) =>
  workspace.write([inPlace ? "edit" : "new", revset]);

export const forgetWorkspace = (jj: Jj, name: string) => jj.write(["workspace", "forget", "--", name]);

/** Unlike a deletion, this never reaches a remote. */
export const forgetBookmark = (jj: Jj, name: string) => jj.write(["bookmark", "forget", "--", exactly(name)]);

export const renameBookmark = (jj: Jj, from: string, to: string) =>
  jj.write(["bookmark", "rename", "--", quoted(from), quoted(to)]);

export const wasPushed = async (jj: Jj, operation: string, bookmark: string) =>
  (await findCommits(jj, operation, `remote_bookmarks(${exactly(bookmark)})`)).length > 0;

export const abandonCommits = (jj: Jj, commits: string[]) => jj.write(["abandon", ...commits.map(byCommit)]);
