import { constants, existsSync, readdirSync, readlinkSync } from "node:fs";
import { copyFile, mkdir, symlink } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { patternsOf, reachesOutside } from "../../model/threads/patterns.ts";
import { readTextFile } from "../text-file.ts";
import type { Ignores } from "./ignores.ts";
import { entryAt } from "./move.ts";

const ENV_FILES = [".env", ".env.*"];

export interface Skipped {
  path: string;
  why: string;
}

export interface CopyList {
  paths: string[];
  skipped: Skipped[];
}

/** `workspace.copy` if set, else a `.worktreeinclude`, else the usual private files. */
export function copyPatterns(
  root: string,
  configured: string[] | null,
  harnessFiles: readonly string[],
): string[] {
  if (configured) return configured;
  const file = join(root, ".worktreeinclude");
  return existsSync(file) ? readTextFile(file, "list").split(/[\r\n]+/) : [...ENV_FILES, ...harnessFiles];
}

/** The ignored files of the main checkout that the patterns name. No link is followed. */
export async function findCopies(ignores: Ignores, root: string, lines: string[]): Promise<CopyList> {
  const patterns = patternsOf(lines.filter((line) => !reachesOutside(line.trim())));
  const found = new Set<string>();
  const visit = (path: string, isDirectory: boolean): void => {
    if (/(^|\/)\.(jj|git)$/.test(path)) return;
    if (!isDirectory) {
      if (patterns.matches(path, false)) found.add(path);
    } else if (patterns.matches(path, true) || patterns.leadsInto(path)) {
      for (const entry of readdirSync(join(root, path), { withFileTypes: true })) {
        if (entry.isDirectory() || entry.isFile() || entry.isSymbolicLink()) {
          visit(`${path}/${entry.name}`, entry.isDirectory());
        }
      }
    }
  };
  if (lines.length > 0)
    for (const path of await ignores.list(root)) visit(path.replace(/\/$/, ""), path.endsWith("/"));
  const outside = lines.map((line) => line.trim()).filter(reachesOutside);
  const unignored = patterns.literals.filter(
    (path) => !found.has(path) && entryAt(join(root, path))?.isFile(),
  );
  return {
    paths: [...found],
    skipped: [
      ...outside.map((path) => ({ path, why: "it is outside the repo" })),
      ...unignored.map((path) => ({ path, why: "it is not ignored" })),
    ],
  };
}

/** Whether the way to `path` leads through a link or a file. */
function isBlocked(workspace: string, path: string): boolean {
  const folder = dirname(path);
  return (
    folder !== "." &&
    (entryAt(join(workspace, folder))?.isDirectory() === false || isBlocked(workspace, folder))
  );
}

/** Copies those that the workspace ignores too, so that none can be committed. Nothing is overwritten. */
export async function copyInto(
  ignores: Ignores,
  root: string,
  workspace: string,
  list: CopyList,
): Promise<CopyList> {
  const isAbsent = (path: string) => !entryAt(join(workspace, path));
  const reachable = list.paths.filter((path) => !isBlocked(workspace, path));
  const ignored = new Set(await ignores.filter(workspace, reachable));
  const paths = reachable.filter((path) => ignored.has(path) && isAbsent(path));
  const unwanted = list.paths.filter((path) => !ignored.has(path));
  const skipped = [
    ...list.skipped,
    ...unwanted.map((path) => ({ path, why: "the workspace does not ignore it" })),
  ];
  for (const path of paths) {
    const [from, to] = [join(root, path), join(workspace, path)];
    await mkdir(dirname(to), { recursive: true });
    if (entryAt(from)?.isSymbolicLink()) {
      const target = readlinkSync(from);
      const absolute = resolve(dirname(from), target);
      await symlink(absolute.startsWith(`${root}/`) ? target : absolute, to);
    } else await copyFile(from, to, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
  }
  return { paths, skipped: skipped.filter(({ path }) => reachesOutside(path) || isAbsent(path)) };
}
