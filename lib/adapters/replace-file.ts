import { renameSync, rmSync, writeFileSync } from "node:fs";
import { threadId } from "node:worker_threads";

/** Writes the contents beside the file, and gives the way to put them in its place. */
export function draftOf(file: string, contents: string | Uint8Array, mode = 0o600): () => void {
  const draft = `${file}.${process.pid}-${threadId}`;
  try {
    writeFileSync(draft, contents, { mode, flush: true });
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
  return () => renameSync(draft, file);
}

/** A reader finds the old contents or the new, never a part. */
export const replaceFile = (...call: Parameters<typeof draftOf>) => draftOf(...call)();
