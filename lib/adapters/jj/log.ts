import { KikiError } from "../../model/errors.ts";
import type { LogRevision } from "../../view/log.ts";
import { type Jj, JjError, jjIn, jsonLines } from "./runner.ts";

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

export function diffText(
  jj: Jj,
  operation: string,
  range: { from: string; to: string },
  format: "patch" | "stat",
) {
  const shape = format === "stat" ? "--stat" : "--git";
  return fromWorkspace(jj).read(operation, ["diff", shape, `--from=${range.from}`, `--to=${range.to}`]);
}
