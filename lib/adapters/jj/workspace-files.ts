// What jj keeps in a workspace's .jj, read with no process and whether or not the repo still knows of it.
import { readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { recordedPaths } from "../../model/cascade/tree-state.ts";
import { bodiesOf, bodyOf } from "../../model/protobuf.ts";
import { repoDirectory, stateFile } from "./repo-files.ts";

const fieldText = (message: Buffer, field: number) => bodyOf(message, field).toString();

function ifReadable<T>(read: () => T): T | null {
  try {
    return read();
  } catch {
    return null;
  }
}

const checkout = (directory: string) => readFileSync(stateFile(directory, "checkout"));

/** The real path of the repo's store. Null if the directory leads to none. */
export const storeOf = (directory: string) =>
  ifReadable(() => realpathSync.native(repoDirectory(realpathSync.native(directory))));

/** The pointer is relative, so moving a workspace to another depth breaks it. */
export function pointAtStore(directory: string, store: string): void {
  if (storeOf(directory) !== store)
    writeFileSync(join(directory, ".jj/repo"), relative(join(directory, ".jj"), store));
}

/** Null if the directory is no workspace. */
export const workspaceNameAt = (directory: string) => ifReadable(() => fieldText(checkout(directory), 3));

/**
 * The files on disk that jj has recorded. The head's own list would be wrong for a stale or sparse workspace.
 * If it cannot be read, none is: every file then counts as the only copy.
 */
export function recordedFiles(directory: string): string[] {
  return ifReadable(() => recordedPaths(readFileSync(stateFile(directory, "tree_state")))) ?? [];
}

/** Where jj last saw each workspace. */
export function workspacePaths(store: string): Map<string, string> {
  const read = () => bodiesOf(readFileSync(join(store, "workspace_store/index")), 1);
  return new Map(
    ifReadable(() =>
      read().map((entry) => [fieldText(entry, 1), resolve(store, fieldText(entry, 2))] as const),
    ),
  );
}
