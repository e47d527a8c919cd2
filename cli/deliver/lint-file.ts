import { readTextFile } from "../../lib/adapters/text-file.ts";
import { type Lint, lintManifest } from "../../lib/model/deliver/lint.ts";
import type { Problem } from "../../lib/model/deliver/types.ts";
import { KikiError } from "../../lib/model/errors.ts";

/** A file that cannot be read is one more problem, so that `--json` always has an answer. */
export function lintFile(file: string): Lint {
  try {
    return lintManifest(readTextFile(file, "manifest"));
  } catch (error) {
    if (!(error instanceof KikiError)) throw error;
    const message = `${error.message.replace(` ${file} `, " ")}; ${error.hint}`;
    return { manifest: null, ids: [], problems: [{ line: 1, brief: null, message }] };
  }
}

/** In the form that editors jump to. */
export function problemLines(file: string, problems: Problem[]): string {
  return problems
    .map(({ line, brief, message }) => `${file}:${line}: ${brief ? `${brief}: ` : ""}${message}`)
    .join("\n");
}
