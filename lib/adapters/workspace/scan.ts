import { createHash } from "node:crypto";
import {
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  utimesSync,
} from "node:fs";
import { patternsOf } from "../../model/threads/patterns.ts";
import {
  isWithin,
  keptEntries,
  type Scan,
  type ScannedFile,
  type Survey,
  wronglyDisposable,
} from "../../model/threads/survey.ts";
import { recordedFiles } from "../jj/workspace-files.ts";

export interface ScanRequest {
  directory: string;
  disposable: string[];
  /** Paths in which nothing is disposable, whatever it is called. */
  precious: string[];
  /** The hash of each file that kiki copied in. */
  copies?: Record<string, string>;
  /** With more files than this, it gives up. */
  maxFiles?: number;
}

/** Of a file's bytes, or of where a link points. */
export function contentHash(file: string): string {
  const content = lstatSync(file).isSymbolicLink() ? `link to ${readlinkSync(file)}` : readFileSync(file);
  return createHash("sha256").update(content).digest("hex");
}

function fingerprint(files: readonly ScannedFile[]): string {
  const numbers = new Float64Array(files.length * 5);
  files.forEach(({ inode, mode, bytes, modifiedAtMs, changedAtMs }, at) => {
    numbers.set([inode, mode, bytes, modifiedAtMs, changedAtMs], at * 5);
  });
  const paths = files.map(({ path }) => path).join("\0");
  return createHash("sha256").update(numbers).update(paths).digest("hex");
}

/** Lists a workspace, in a fixed order. */
function scanWorkspace({
  directory,
  disposable,
  precious,
  copies = {},
  maxFiles = Number.POSITIVE_INFINITY,
}: ScanRequest): Scan | null {
  const scan: Scan = { files: [], disposable: [], unreadable: [], foldersChangedAtMs: 0 };
  const rebuilt = patternsOf(disposable);
  const spared = new Set(precious);

  function visit(path: string, inNestedRepo: boolean): void {
    const file = `${directory}/${path}`;
    const stat = lstatSync(file);
    // Newer jj leaves a file here, which points at the repo.
    if (path === ".jj" || (path === ".git" && stat.isFile())) return;
    const isDirectory = stat.isDirectory();
    if (!inNestedRepo && rebuilt.names(path, isDirectory) && !isWithin(path, spared)) {
      scan.disposable.push(path);
    } else if (isDirectory) {
      scan.foldersChangedAtMs = Math.max(scan.foldersChangedAtMs, stat.ctimeMs);
      const names = readdirSync(file);
      const isRepo = path === ".git" || names.includes(".git") || names.includes(".jj");
      enter(`${path}/`, names, inNestedRepo || isRepo);
    } else if (stat.isFile() || stat.isSymbolicLink()) {
      scan.files.push({
        path,
        bytes: stat.size,
        inode: stat.ino,
        mode: stat.mode,
        modifiedAtMs: stat.mtimeMs,
        changedAtMs: stat.ctimeMs,
        unchangedCopy: Object.hasOwn(copies, path) && copies[path] === contentHash(file),
      });
    }
  }

  function enter(prefix: string, names: string[], inNestedRepo: boolean): void {
    for (const name of names.sort()) {
      if (scan.files.length > maxFiles) return;
      try {
        visit(prefix + name, inNestedRepo);
      } catch (error) {
        // A name that is not UTF-8 comes back altered, and then seems not to exist.
        const vanished = (error as NodeJS.ErrnoException).code === "ENOENT" && !name.includes("\ufffd");
        if (!vanished) scan.unreadable.push(prefix + name);
      }
    }
  }

  if (existsSync(directory)) enter("", readdirSync(directory), false);
  return scan.files.length > maxFiles ? null : scan;
}

/** The present moment by the directory's own clock, which a network's may not share with this machine. */
export function fileSystemNowMs(directory: string): number {
  try {
    const { atime, mtime } = statSync(directory);
    utimesSync(directory, atime, mtime);
    return statSync(directory).ctimeMs;
  } catch {
    return 0;
  }
}

/** Sorts the files by what jj has recorded of them. */
export function surveyWorkspace(request: ScanRequest): Survey | null {
  const found = scanWorkspace(request);
  if (!found) return null;
  const tracked = recordedFiles(request.directory);
  const misjudged = wronglyDisposable(found, tracked);
  if (misjudged.length > 0)
    return surveyWorkspace({ ...request, precious: [...request.precious, ...misjudged] });
  const kept = keptEntries(found, tracked);
  const keptPaths = new Set(kept.map(({ path }) => path));
  const doomed = found.files.filter(({ path }) => !isWithin(path, keptPaths));
  const copies = doomed.filter(({ unchangedCopy }) => unchangedCopy).map(({ path }) => path);
  const newestOf = (files: ScannedFile[]) =>
    files.reduce((newest, file) => Math.max(newest, file.changedAtMs), 0);
  const present = new Set(found.files.map(({ path }) => path));
  return {
    sorting: {
      disposable: request.disposable,
      precious: request.precious,
      fingerprints: { doomed: fingerprint(doomed), all: fingerprint(found.files) },
      newestChangeMs: newestOf(found.files),
      kept: [...keptPaths],
    },
    kept,
    deleted: [...found.disposable.filter((path) => !isWithin(path, keptPaths)), ...copies],
    unreadable: found.unreadable,
    stillSinceMs: tracked.every((path) => present.has(path))
      ? Math.max(newestOf(doomed), found.foldersChangedAtMs)
      : Number.POSITIVE_INFINITY,
  };
}

/** What a check needs of a scan, without the cost of sending every file between threads. */
export function recheckWorkspace(request: ScanRequest, sinceMs: number) {
  const found = scanWorkspace(request);
  if (!found) return null;
  const { files, unreadable } = found;
  const written = files.filter(({ changedAtMs }) => changedAtMs > sinceMs).map(({ path }) => path);
  return { fingerprint: fingerprint(files), written, isWhole: unreadable.length === 0 };
}
