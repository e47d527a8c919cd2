import { SCRATCH } from "../../model/cascade/scratch.ts";
import {
  ancestors,
  type Commit,
  MAIN_WORKSPACE,
  type RepoView,
  type Revision,
} from "../../model/repo-view.ts";
import type { Environment } from "../../ports/run.ts";
import { type Jj, jsonLines, quoted } from "./runner.ts";

export interface TrunkName {
  name: string;
  remote: string;
}

/** Without the user's own settings, whose aliases could shadow the functions that kiki calls. */
const plain = () => ({ env: { ...process.env, JJ_CONFIG: "" } as Environment });

const jsonList = (list: string, item: string) => `"[" ++ ${list}.map(|x| json(${item})).join(",") ++ "]"`;
const jsonRow = (fields: string[]) => `"[" ++ ${fields.join(' ++ "," ++ ')} ++ "]\\n"`;
const within = (revset: string) => `json(self.contained_in(${quoted(revset)}))`;

const COMMIT_FIELDS = [
  "json(self.commit_id())",
  "json(self.change_id())",
  jsonList("self.parents()", "x.commit_id()"),
  "json(self.description().first_line())",
  // Emptiness costs a look at the tree, so it is asked only of the undescribed.
  'if(self.description(), "false", json(self.empty()))',
  "json(self.conflict())",
  "json(self.divergent())",
  jsonList("self.working_copies()", "x.name()"),
  jsonList("self.local_bookmarks()", "x.name()"),
];

type Row = [string, string, string[], string, boolean, boolean, boolean, string[], string[], ...boolean[]];

const hasListsAt =
  (...columns: number[]) =>
  (row: unknown[]) =>
    columns.every((column) => Array.isArray(row[column]));

export interface RefCommit extends Commit {
  workspaces: string[];
  bookmarks: string[];
}

function commitOf(row: Row): RefCommit {
  const [commit, change, parents, subject, blank, conflict, divergent, workspaces, bookmarks, onTrunk] = row;
  return {
    commit,
    change,
    parents,
    subject,
    blank,
    conflict,
    divergent,
    onTrunk: !!onTrunk,
    workspaces,
    bookmarks,
  };
}

async function logRows(jj: Jj, operation: string, revset: string, more: string[] = []): Promise<Row[]> {
  const template = jsonRow([...COMMIT_FIELDS, ...more]);
  return jsonLines<Row>(
    await jj.read(operation, ["log", "--no-graph", "-r", revset, "-T", template], plain()),
    hasListsAt(2, 7, 8),
  );
}

/** Newest first. `onTrunk` is not worked out. */
export async function readCommits(jj: Jj, operation: string, revset: string): Promise<RefCommit[]> {
  return (await logRows(jj, operation, revset)).map(commitOf);
}

function parseView(operation: string, rows: Row[], trunkName: string | null): RepoView {
  const view: RepoView = { operation, commits: {}, workspaces: new Map(), bookmarks: new Map(), trunk: null };
  for (const row of rows) {
    const { workspaces, bookmarks, ...commit } = commitOf(row);
    view.commits[commit.commit] = commit;
    for (const name of workspaces) view.workspaces.set(name, commit.commit);
    for (const name of bookmarks)
      view.bookmarks.set(name, [...(view.bookmarks.get(name) ?? []), commit.commit]);
  }
  if (trunkName === null) return view;
  const remote = rows.find((row) => row[10])?.[0];
  // A fetch leaves the bookmark conflicted if both sides moved. The local side is the other one.
  const locals = view.bookmarks.get(trunkName) ?? [];
  const local = locals.find((id) => id !== remote) ?? locals[0];
  const tip = remote && (!local || ancestors(view, remote).has(local)) ? remote : local;
  return { ...view, trunk: tip ? { name: trunkName, tip } : null };
}

/** `pins` are revsets of further commits whose history the view must hold. */
export async function readView(
  jj: Jj,
  operation: string,
  trunk: TrunkName | null,
  pins: string[],
): Promise<RepoView> {
  const main = `present(${quoted(MAIN_WORKSPACE)}@)`;
  const remote = trunk
    ? `remote_bookmarks(exact:${quoted(trunk.name)}, exact:${quoted(trunk.remote)})`
    : "none()";
  const tips = trunk
    ? `(bookmarks(exact:${quoted(trunk.name)}) | ${remote} | root())`
    : `(${main}- | root())`;
  const threads = `(working_copies() ~ ${main})`;
  const heads = `(${[threads, ...pins.map((id) => `(present(${id}) & ::visible_heads())`)].join(" | ")})`;
  const work = `(${tips}..${heads})`;
  const revset = [
    `connected(${work}- | ${heads} | (${tips} ~ root()))`,
    `${threads}+ | working_copies() | ${main}- | bookmarks()`,
    `(ancestors(visible_heads() ~ remote_bookmarks(), 2) & subject(glob:${quoted(`${SCRATCH}*`)}))`,
  ].join(" | ");
  const rows = await logRows(jj, operation, revset, [within(`::${tips}`), within(remote)]);
  return parseView(operation, rows, trunk?.name ?? null);
}

/** A workspace's head as it was at an operation. */
export async function readHead(jj: Jj, operation: string, workspaceName: string): Promise<Revision | null> {
  const [head] = await readCommits(jj, operation, `present(${quoted(workspaceName)}@)`);
  return head ? { commit: head.commit, change: head.change } : null;
}

export interface Version extends Revision {
  parents: string[];
}

/** Every version that the commits have had, newest first. */
export async function readEvolution(jj: Jj, operation: string, commits: string[]): Promise<Version[]> {
  const template = jsonRow(COMMIT_FIELDS.slice(0, 3).map((field) => field.replace("self", "self.commit()")));
  const text = await jj.read(
    operation,
    ["evolog", "--no-graph", "-r", commits.join("|"), "-T", template],
    plain(),
  );
  return jsonLines<Row>(text, hasListsAt(2)).map(([commit, change, parents]) => ({
    commit,
    change,
    parents,
  }));
}

export async function readConflictedFiles(jj: Jj, operation: string, commit: string): Promise<string[]> {
  const template = jsonList("self.conflicted_files()", "x.path()");
  return JSON.parse(await jj.read(operation, ["log", "--no-graph", "-r", commit, "-T", template], plain()));
}
