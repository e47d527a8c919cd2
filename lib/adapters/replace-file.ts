import { renameSync, rmSync, writeFileSync } from "node:fs";
import { threadId } from "node:worker_threads";

/** A reader finds the old contents or the new, never a part. */
export function replaceFile(file: string, contents: string | Uint8Array, mode = 0o600): void {
  const draft = `${file}.${process.pid}-${threadId}`;
  try {
    writeFileSync(draft, contents, { mode, flush: true });
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}
