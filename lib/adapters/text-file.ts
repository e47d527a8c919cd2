import { readFileSync, statSync } from "node:fs";
import { KikiError } from "../model/errors.ts";

const MAX_BYTES = 5 * 1024 * 1024;

/** An epic or a manifest. `what` names it in errors. */
export function readTextFile(path: string, what: string): string {
  const refuse = (cause: string, hint: string) =>
    new KikiError("failed", `the ${what} ${path} ${cause}`, hint);
  const stat = statSync(path, { throwIfNoEntry: false });
  if (!stat) throw refuse("does not exist", "check the path");
  if (!stat.isFile()) throw refuse("is not a file", "check the path");
  if (stat.size > MAX_BYTES) throw refuse("is over 5 MB", "split the epic into several");
  const bytes = readFileSync(path);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw refuse("is not UTF-8 text", "save it as UTF-8");
  }
}
