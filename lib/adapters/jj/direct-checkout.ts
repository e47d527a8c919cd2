import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Assessment, FileChange, FileVersion } from "../../model/cascade/classify.ts";
import { treeStateAfter } from "../../model/cascade/tree-state.ts";
import { entryAt } from "../workspace/move.ts";
import { checkoutOperation, lockedSinceMs, noteCheckout, stateFile } from "./repo-files.ts";
import type { Jj } from "./runner.ts";
import { readObjects } from "./trees.ts";

// Most updates change only files that the thread has not touched. There is nothing to merge then, so kiki writes
// those files itself and tells jj, whatever the size of the repo and whatever else has been edited.

const MAX_FILES = 500;
const MAX_BYTES = 16 * 2 ** 20;
const EXECUTABLE = "100755";

const isPlainFile = (version: FileVersion | null) =>
  !version || ["100644", EXECUTABLE].includes(version.mode);
/** jj refuses to write under these names, however a file system spells them. */
const isOrdinaryPath = (path: string) => !/(^|\/)(\.\.?|\.git|\.jj)(\/|$)|~\d|\p{Cf}|\uFFFD/iu.test(path);

/** Null if nothing is there, and undefined if something other than a file of moderate size is, or is above it. */
function versionOnDisk(workspace: string, path: string): FileVersion | null | undefined {
  for (let above = dirname(path); above !== "."; above = dirname(above))
    if (entryAt(join(workspace, above))?.isDirectory() === false) return undefined;
  const found = entryAt(join(workspace, path));
  if (!found) return null;
  if (!found.isFile() || found.size > MAX_BYTES) return undefined;
  const bytes = readFileSync(join(workspace, path));
  const blob = createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
  return { blob, mode: found.mode & 0o100 ? EXECUTABLE : "100644" };
}

function isUnedited(workspace: string, { path, versions }: FileChange): boolean {
  const found = versionOnDisk(workspace, path);
  // It has the new version already if an earlier try was cut short.
  return (
    found !== undefined &&
    !!versions?.some((each) => each?.blob === found?.blob && each?.mode === found?.mode)
  );
}

function remove(workspace: string, path: string): void {
  rmSync(join(workspace, path), { force: true });
  for (let above = dirname(path); above !== "."; above = dirname(above)) {
    const folder = join(workspace, above);
    if (entryAt(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
  }
}

function write(workspace: string, path: string, mode: string, bytes: Buffer): void {
  // Drafted where no snapshot would find it.
  const draft = stateFile(workspace, "kiki-incoming");
  rmSync(draft, { force: true });
  writeFileSync(draft, bytes, { mode: mode === EXECUTABLE ? 0o777 : 0o666 });
  mkdirSync(dirname(join(workspace, path)), { recursive: true });
  renameSync(draft, join(workspace, path));
}

/**
 * Reads what a direct checkout of the head needs, and gives the way to do it: one that looks again first, and
 * says whether it went ahead. Null if the update needs jj.
 */
export async function prepareCheckout(jj: Jj, assessment: Assessment): Promise<(() => boolean) | null> {
  const { operation, checkout, disk, head, incoming } = assessment;
  const workspace = jj.directory;
  const untouched = () => incoming.every((change) => isUnedited(workspace, change));
  const plain = ({ path, versions }: FileChange) => isOrdinaryPath(path) && versions?.every(isPlainFile);
  if (incoming.length > MAX_FILES || !incoming.every(plain) || !untouched()) return null;

  const written = incoming.flatMap(({ path, versions }) => (versions?.[1] ? { path, ...versions[1] } : []));
  const removed = incoming.flatMap(({ path, kind }) => (kind === "D" ? path : []));
  const names = [`${disk.commit}^{tree}`, `${head.commit}^{tree}`, ...written.map(({ blob }) => blob)];
  const [from, to, ...blobs] = await readObjects(jj, names, MAX_BYTES);
  if (!from || !to) return null;

  return () => {
    if (checkoutOperation(workspace) !== checkout || lockedSinceMs(workspace)) return false;
    const change = { from: from.id, to: to.id, written: written.map(({ path }) => path), removed };
    const state = treeStateAfter(readFileSync(stateFile(workspace, "tree_state")), change);
    if (!state || !untouched()) return false;
    for (const path of removed) remove(workspace, path);
    for (const [at, { path, mode }] of written.entries())
      write(workspace, path, mode, blobs[at]?.bytes as Buffer);
    noteCheckout(workspace, operation, state);
    return true;
  };
}
