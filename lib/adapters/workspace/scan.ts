import { createHash } from "node:crypto";
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { patternsOf } from "../../model/threads/patterns.ts";
import { isWithin, type Scan, type ScannedFile } from "../../model/threads/survey.ts";

export interface ScanRequest {
  directory: string;
  disposable: string[];
  /** Paths in which nothing is disposable, whatever it is called. */
  precious: string[];
  /** The hash of each file that kiki copied in. */
  copies: Record<string, string>;
}

/** Of a file's bytes, or of where a link points. */
export function contentHash(file: string): string {
  const content = lstatSync(file).isSymbolicLink() ? `link to ${readlinkSync(file)}` : readFileSync(file);
  return createHash("sha256").update(content).digest("hex");
}

export function fingerprint(files: readonly ScannedFile[]): string {
  const lines = files.map(({ path, stamp }) => `${path}\0${stamp}\0`);
  return createHash("sha256").update(lines.join("")).digest("hex");
}

/** Lists a workspace, in a fixed order. It blocks, so it belongs in the jobs pool. */
export function scanWorkspace({ directory, disposable, precious, copies }: ScanRequest): Scan {
  const scan: Scan = { files: [], disposable: [], unreadable: [] };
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
      const names = readdirSync(file);
      const isRepo = path === ".git" || names.includes(".git") || names.includes(".jj");
      enter(`${path}/`, names, inNestedRepo || isRepo);
    } else if (stat.isFile() || stat.isSymbolicLink()) {
      scan.files.push({
        path,
        bytes: stat.size,
        stamp: `${stat.ino} ${stat.mode} ${stat.size} ${stat.mtimeMs} ${stat.ctimeMs}`,
        changedAtMs: stat.ctimeMs,
        unchangedCopy: Object.hasOwn(copies, path) && copies[path] === contentHash(file),
      });
    }
  }

  function enter(prefix: string, names: string[], inNestedRepo: boolean): void {
    for (const name of names.sort()) {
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
  return scan;
}

/** What a check needs of a scan, without the cost of sending every file between threads. */
export function recheckWorkspace(request: ScanRequest, sinceMs: number) {
  const { files, unreadable } = scanWorkspace(request);
  const written = files.filter(({ changedAtMs }) => changedAtMs > sinceMs).map(({ path }) => path);
  return { fingerprint: fingerprint(files), written, isWhole: unreadable.length === 0 };
}
