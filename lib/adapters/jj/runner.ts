import { KikiError } from "../../model/errors.ts";
import { plainText } from "../../model/text.ts";
import { type Environment, NOT_STARTED, type Run, type RunResult } from "../../ports/run.ts";

/** Opens the hostname tag of kiki's own operations. */
export const OWN_OPERATION = "kk:";

const SETTINGS = [
  // It would take unrecorded edits off the disk.
  "snapshot.auto-update-stale=false",
  "ui.log-word-wrap=false",
  // Markers with one side above the other, as agents and editors know them.
  "ui.conflict-marker-style=git",
  "merge.same-change=accept",
  // No command of kiki's needs an editor, so one that asks must fail rather than hang.
  'ui.editor="false"',
];
const GLOBAL_FLAGS = ["--color=never", "--no-pager", ...SETTINGS.map((setting) => `--config=${setting}`)];

export class JjError extends KikiError {
  constructor(readonly stderr: string) {
    const cause = /^(?:\w+ )?[Ee]rror: (.*)$/m.exec(stderr)?.[1] ?? stderr.trim();
    const detail = /^Caused by:\s*(?:1: )?(.*)$/m.exec(stderr)?.[1];
    super("failed", plainText(`jj: ${cause}${detail ? `: ${detail}` : ""}`), "run `kk doctor`");
  }

  get isStale(): boolean {
    return /working copy is stale|sibling of the working copy's operation/.test(this.stderr);
  }
}

export interface JjOptions {
  /** The caller's, for a command that reaches the network or signs. Default: the daemon's. */
  env?: Environment;
  /** What a relative remote URL is taken from. */
  cwd?: string;
  input?: string;
  timeoutMs?: number;
}

/** Each gives stdout, or rejects with a `JjError`. Writes need the repo's write lock. */
export interface Jj {
  run: Run;
  /** The workspace that the commands run in. */
  directory: string;
  /** Writes nothing. `operation` is a full id, such as a view's. */
  read(operation: string, args: string[], options?: JjOptions): Promise<string>;
  /** Changes the repo; neither reads nor writes the workspace's files. */
  write(args: string[], options?: JjOptions): Promise<string>;
  /** Snapshots the workspace first, and may write its files. Only that thread's controller calls it. */
  withFiles(args: string[], options?: JjOptions): Promise<string>;
}

function output({ code, stdout, stderr, timedOut }: RunResult): string {
  if (code === 0) return stdout;
  if (code === NOT_STARTED)
    throw new KikiError("failed", "jj was not found on PATH", "install jj, then run `kk doctor`");
  throw new JjError(timedOut ? "Error: it did not finish in time" : stderr);
}

// A rewrite that is made twice in one second, as after an undo or between twins, gives the very same commit. jj
// refuses to write that, and changes nothing; the write is then dated a little earlier.
const MAX_BACKDATING_S = 60;
const isIdenticalCommit = ({ code, stderr }: RunResult) =>
  code !== 0 && /^Caused by: Newly-created commit \w+ already exists/m.test(stderr);
const backdating = (seconds: number) =>
  seconds ? [`--config=debug.commit-timestamp="${new Date(Date.now() - seconds * 1000).toISOString()}"`] : [];

/** `purpose` tags the operations, such as `kk:cascade`. */
export function jjIn(run: Run, directory: string, purpose: string): Jj {
  const tag = `--config=operation.hostname=${JSON.stringify(OWN_OPERATION + purpose)}`;
  async function invoke(flags: string[], args: string[], options?: JjOptions): Promise<string> {
    for (let earlierS = 0; ; earlierS++) {
      const all = ["-R", directory, ...GLOBAL_FLAGS, ...flags, ...backdating(earlierS), ...args];
      const result = await run("jj", all, { cwd: "/", ...options });
      if (!isIdenticalCommit(result) || earlierS === MAX_BACKDATING_S) return output(result);
    }
  }
  return {
    run,
    directory,
    read: (operation, args, options) =>
      invoke(["--ignore-working-copy", `--at-op=${operation}`], args, options),
    write: (args, options) => invoke(["--ignore-working-copy", tag], args, options),
    withFiles: (args, options) => invoke([tag], args, options),
  };
}

/** A string literal for a revset, a fileset or a template. Bookmark names are given as these, too. */
export function quoted(text: string): string {
  const escaped = text
    .replace(/["\\]/g, "\\$&")
    .replace(/[\n\r\t]/g, (space) => JSON.stringify(space).slice(1, -1));
  return `"${escaped}"`;
}

/** The fileset of one path from the workspace's root. */
export const rootFile = (path: string) => `root-file:${quoted(path)}`;

/** For templates that print one JSON value a line. `fits` tells a row from what a newer jj might print instead. */
export function jsonLines<Row>(text: string, fits: (row: Row) => boolean = () => true): Row[] {
  return text.split("\n").flatMap((line) => {
    try {
      const rows = line ? [JSON.parse(line) as Row] : [];
      if (rows.every(fits)) return rows;
    } catch {
      // Reported below.
    }
    throw new JjError(`Error: kiki cannot read its answer, ${JSON.stringify(line.slice(0, 60))}`);
  });
}
