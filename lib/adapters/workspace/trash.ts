// Deleting a workspace takes longer than all the rest of a close, so that happens out of sight, afterwards.
import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { Run } from "../../ports/run.ts";
import { removeTree } from "./move.ts";

// In the main checkout's .jj: no tool looks there, and workspaces are usually on that file system.
const DOOMED = "kiki-deleted-";
const UNDELETABLE = "kiki-undeletable-";

function entries(root: string, prefix: string): string[] {
  const folder = join(root, ".jj");
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.startsWith(prefix)).map((name) => join(folder, name));
}

const freshEntry = (root: string, prefix: string) => join(root, ".jj", prefix + randomUUID());

/** Moves the directory to the repo's trash. If it cannot go there, as from another disk, it is deleted now. */
export async function discard(run: Run, root: string, directory: string): Promise<void> {
  try {
    renameSync(directory, freshEntry(root, DOOMED));
  } catch {
    await removeTree(run, directory);
  }
}

export async function emptyTrash(run: Run, root: string): Promise<void> {
  for (const path of entries(root, DOOMED))
    await removeTree(run, path).catch(() => renameSync(path, freshEntry(root, UNDELETABLE)));
}

/** What the user has no right to delete, such as the files that a container wrote. */
export const undeletable = (root: string) => entries(root, UNDELETABLE);
