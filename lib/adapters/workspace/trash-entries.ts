// A repo's trash is in its main checkout's .jj: no tool looks there, and workspaces are usually on that disk.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

/** `undeletable` is what the user has no right to delete, such as the files that a container wrote. */
export type TrashKind = "deleted" | "undeletable";

export const trashPrefix = (root: string, kind: TrashKind) => join(root, ".jj", `kiki-${kind}-`);

export function trashEntries(root: string, kind: TrashKind): string[] {
  const folder = join(root, ".jj");
  const paths = existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
  return paths.filter((path) => path.startsWith(trashPrefix(root, kind)));
}
