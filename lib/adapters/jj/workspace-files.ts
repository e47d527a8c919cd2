// What jj keeps in a workspace's .jj, read with no process and whether or not the repo still knows of it.
import { readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { repoDirectory } from "./repo-files.ts";

/** The length-delimited values of one field of a protobuf message. */
function fieldValues(message: Buffer, wanted: number): Buffer[] {
  const values: Buffer[] = [];
  let at = 0;
  const varint = () => {
    let value = 0;
    for (let scale = 1, byte = 128; byte >= 128; scale *= 128) {
      byte = message.readUInt8(at++);
      value += (byte % 128) * scale;
    }
    return value;
  };
  while (at < message.length) {
    const tag = varint();
    const number = varint();
    if (tag % 8 === 0) continue;
    if (tag % 8 !== 2) throw new Error("not a file that jj is known to write");
    if (tag >> 3 === wanted) values.push(message.subarray(at, at + number));
    at += number;
  }
  return values;
}

const fieldText = (message: Buffer, field: number) => fieldValues(message, field)[0]?.toString() ?? "";

function ifReadable<T>(read: () => T): T | null {
  try {
    return read();
  } catch {
    return null;
  }
}

const checkout = (directory: string) => readFileSync(join(directory, ".jj/working_copy/checkout"));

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
  const read = () => fieldValues(readFileSync(join(directory, ".jj/working_copy/tree_state")), 2);
  return ifReadable(() => read().map((state) => fieldText(state, 1))) ?? [];
}

/** Where jj last saw each workspace. */
export function workspacePaths(store: string): Map<string, string> {
  const read = () => fieldValues(readFileSync(join(store, "workspace_store/index")), 1);
  return new Map(
    ifReadable(() =>
      read().map((entry) => [fieldText(entry, 1), resolve(store, fieldText(entry, 2))] as const),
    ),
  );
}
