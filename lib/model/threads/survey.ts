// What becomes of each file of a workspace when its directory goes.

export interface ScannedFile {
  path: string;
  bytes: number;
  /** With the size, these change at every write, rename or change of mode. */
  inode: number;
  mode: number;
  modifiedAtMs: number;
  changedAtMs: number;
  /** It still holds what kiki copied in. */
  unchangedCopy: boolean;
}

export interface Scan {
  files: ScannedFile[];
  /** What matches `workspace.disposable`. Folders among them were not entered. */
  disposable: string[];
  /** Paths that could not be read or named. With any, the directory is moved aside and never deleted. */
  unreadable: string[];
  /** The last change to a folder. Moving one changes none of its files' times. */
  foldersChangedAtMs: number;
}

export interface KeptEntry {
  /** A file, or a folder in which jj tracks nothing. */
  path: string;
  isDirectory: boolean;
  bytes: number;
  files: number;
}

/** The part of a survey that a plan binds. */
export interface Sorting {
  /** Of the files to be deleted, and of all the files. */
  fingerprints: { doomed: string; all: string };
  newestChangeMs: number;
  kept: string[];
  disposable: string[];
  precious: string[];
}

export interface Survey {
  sorting: Sorting;
  kept: KeptEntry[];
  deleted: string[];
  unreadable: string[];
  /** The last change to a folder, or to a file that is to be deleted; infinite if a recorded file is missing. */
  stillSinceMs: number;
}

function* foldersAbove(path: string): Generator<string> {
  for (let slash = path.indexOf("/"); slash > 0; slash = path.indexOf("/", slash + 1))
    yield path.slice(0, slash);
}

const folderOf = (path: string) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));

export const isWithin = (path: string, entries: ReadonlySet<string>): boolean =>
  path !== "" && (entries.has(path) || isWithin(folderOf(path), entries));

export function trackedFolders(tracked: readonly string[]): Set<string> {
  const folders = new Set<string>();
  for (const path of tracked)
    for (let up = folderOf(path); up && !folders.has(up); up = folderOf(up)) folders.add(up);
  return folders;
}

/** What only looks disposable, such as a `build` folder of sources: it is, or holds, a tracked file. */
export function wronglyDisposable(scan: Scan, tracked: readonly string[]): string[] {
  if (scan.disposable.length === 0) return [];
  const precious = new Set([...tracked, ...trackedFolders(tracked)]);
  return scan.disposable.filter((path) => precious.has(path));
}

/** The files that exist nowhere else, gathered into whole folders where that is possible. */
export function keptEntries(scan: Scan, tracked: readonly string[]): KeptEntry[] {
  const files = new Set(tracked);
  const folders = trackedFolders(tracked);
  const entries = new Map<string, KeptEntry>();
  for (const file of scan.files) {
    if (files.has(file.path) || file.unchangedCopy) continue;
    const folder = [...foldersAbove(file.path)].find((above) => !folders.has(above));
    const path = folder ?? file.path;
    const entry = entries.get(path) ?? { path, isDirectory: folder !== undefined, bytes: 0, files: 0 };
    entries.set(path, { ...entry, bytes: entry.bytes + file.bytes, files: entry.files + 1 });
  }
  return [...entries.values()];
}
