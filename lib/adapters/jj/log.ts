import { KikiError } from "../../model/errors.ts";
import type { Commit } from "../../model/repo-view.ts";
import type { LogRevision } from "../../view/log.ts";
import { type Jj, JjError, jjIn, jsonLines, quoted } from "./runner.ts";

const REVISION_FIELDS = {
  changeId: "change_id",
  commitId: "commit_id",
  description: "description.first_line()",
  empty: "empty",
  conflict: "conflict",
  head: "current_working_copy",
};
const fields = Object.entries(REVISION_FIELDS).map(
  ([name, value]) => `'"${name}":' ++ json(self.${value.replace(/^\w+/, "$&()")})`,
);
const REVISION_TEMPLATE = `'{' ++ ${fields.join(" ++ ',' ++ ")} ++ "}\\n"`;

export async function revisionsIn(jj: Jj, operation: string, revset: string): Promise<LogRevision[]> {
  try {
    return jsonLines(
      await jj.read(operation, ["log", "--no-graph", `--revisions=${revset}`, "-T", REVISION_TEMPLATE]),
    );
  } catch (error) {
    throw error instanceof JjError
      ? new KikiError("failed", error.message, "see `jj help -k revsets`")
      : error;
  }
}

/** jj prints paths relative to its own directory. */
const fromWorkspace = ({ run, directory }: Jj) =>
  jjIn((program, args, options) => run(program, args, { ...options, cwd: directory }), directory, "read");

export const statusText = (jj: Jj, operation: string) => fromWorkspace(jj).read(operation, ["status"]);

/** What a line of commits, newest first, changes in all. */
export async function diffText(jj: Jj, operation: string, commits: Commit[], format: "patch" | "stat") {
  const [from, to] = [commits.at(-1)?.parents[0], commits[0]?.commit];
  if (!from || !to) return "";
  const shape = format === "stat" ? "--stat" : "--git";
  return fromWorkspace(jj).read(operation, ["diff", shape, `--from=${from}`, `--to=${to}`]);
}

/** A revision that the user typed, as a revset: `@`, `@-` and so on are the workspace's, and all else is a name. */
export function typedRevision(typed: string, workspaceName: string): string {
  return /^@-*$/.test(typed) ? quoted(workspaceName) + typed : quoted(typed);
}
