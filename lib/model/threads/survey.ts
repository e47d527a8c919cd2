// What becomes of each file of a workspace when its directory goes.

export interface ScannedFile {
  path: string;
  bytes: number;
  /** Changes with every write, rename or change of mode. */
  stamp: string;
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
}

export interface KeptEntry {
  /** A file, or a folder in which jj tracks nothing. */
  path: string;
  isDirectory: boolean;
  bytes: number;
  files: number;
}

function* foldersAbove(path: string): Generator<string> {
  for (let slash = path.indexOf("/"); slash > 0; slash = path.indexOf("/", slash + 1))
    yield path.slice(0, slash);
}

export const isWithin = (path: string, entries: ReadonlySet<string>): boolean =>
  entries.has(path) || [...foldersAbove(path)].some((folder) => entries.has(folder));

export const trackedFolders = (tracked: readonly string[]): Set<string> =>
  new Set(tracked.flatMap((path) => [...foldersAbove(path)]));

/** What only looks disposable, such as a `build` folder of sources: it is, or holds, a tracked file. */
export function wronglyDisposable(scan: Scan, tracked: readonly string[]): string[] {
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
