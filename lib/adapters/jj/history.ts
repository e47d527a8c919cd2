import { type Jj, JjError, jsonLines, OWN_OPERATION, quoted } from "./runner.ts";

export interface PastOperation {
  id: string;
  endMs: number;
  /** A cascade's, which may leave `@` on a scratch commit until the next one. */
  passing: boolean;
}

interface OperationJson {
  id: string;
  hostname: string;
  time: { end: string };
}

/** Newest first. */
export async function operationsUpTo(jj: Jj, operation: string, limit: number): Promise<PastOperation[]> {
  const log = await jj.read(operation, [
    "op",
    "log",
    "--no-graph",
    `--limit=${limit}`,
    "-T",
    'json(self) ++ "\\n"',
  ]);
  return jsonLines<OperationJson>(log).map(({ id, hostname, time }) => ({
    id,
    endMs: Date.parse(time.end),
    passing: hostname === `${OWN_OPERATION}cascade`,
  }));
}

export async function changeIds(jj: Jj, operation: string, revset: string): Promise<string[]> {
  const log = await jj.read(operation, ["log", "--no-graph", "-r", revset, "-T", 'change_id ++ "\\n"']);
  return log.split("\n").filter(Boolean);
}

/** Null if the workspace did not exist then. */
export async function headChangeAt(jj: Jj, operation: string, workspaceName: string): Promise<string | null> {
  try {
    return (await changeIds(jj, operation, `${quoted(workspaceName)}@`))[0] ?? null;
  } catch (error) {
    if (error instanceof JjError) return null;
    throw error;
  }
}

/** A revision that the user typed, as a revset: `@`, `@-` and so on are the workspace's, and all else is a name. */
export function typedRevision(typed: string, workspaceName: string): string {
  return /^@-*$/.test(typed) ? quoted(workspaceName) + typed : quoted(typed);
}
