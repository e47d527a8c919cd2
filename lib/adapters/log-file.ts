import { appendFileSync, renameSync, statSync } from "node:fs";

const ROTATE_BYTES = 2 * 1024 * 1024;

/** Keeps the file and one before it, as `<file>.1`. */
export function appendToLog(file: string, text: string): void {
  try {
    if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > ROTATE_BYTES) renameSync(file, `${file}.1`);
    appendFileSync(file, `${new Date().toISOString()} ${text}\n`, { mode: 0o600 });
  } catch {
    // A full disk must not stop the work that was being logged.
  }
}
