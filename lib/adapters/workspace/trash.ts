// Deleting a workspace can take longer than all the rest of a close, so that happens out of sight, afterwards.
import { randomUUID } from "node:crypto";
import { renameSync } from "node:fs";
import type { Run } from "../../ports/run.ts";
import { removeTree } from "./move.ts";
import { type TrashKind, trashEntries, trashPrefix } from "./trash-entries.ts";

const moveToTrash = (root: string, path: string, kind: TrashKind) =>
  renameSync(path, trashPrefix(root, kind) + randomUUID());

/** Moves the directory to the repo's trash. If it cannot go there, as from another disk, it is deleted now. */
export async function discard(run: Run, root: string, directory: string): Promise<void> {
  try {
    moveToTrash(root, directory, "deleted");
  } catch {
    await removeTree(run, directory);
  }
}

export async function emptyTrash(run: Run, root: string): Promise<void> {
  for (const path of trashEntries(root, "deleted"))
    await removeTree(run, path).catch(() => moveToTrash(root, path, "undeletable"));
}
