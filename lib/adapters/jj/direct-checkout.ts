import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Assessment, FileChange, FileVersion } from "../../model/cascade/classify.ts";
import { isOrdinaryPath, treeStateAfter } from "../../model/cascade/tree-state.ts";
import { entryAt } from "../workspace/move.ts";
import { isLeftToJj } from "./first-checkout.ts";
import { checkoutOperation, lastScanMs, lockedSinceMs, noteCheckout, stateFile } from "./repo-files.ts";
import type { Jj } from "./runner.ts";
import { readObjects } from "./trees.ts";

// Most updates change a few files, and none in lines that the thread has touched. kiki writes those files itself
// and tells jj, whatever the size of the repo and whatever else has been edited.

const MAX_FILES = 500;
const MAX_MERGES = 20;
const MAX_BYTES = 16 * 2 ** 20;
const EXECUTABLE = "100755";

const isPlainFile = (version: FileVersion | null) =>
  !version || ["100644", EXECUTABLE].includes(version.mode);

interface OnDisk extends FileVersion {
  bytes: Buffer;
}

/** Null if nothing is there, and undefined if something other than a file of moderate size is, or is above it. */
function versionOnDisk(workspace: string, path: string): OnDisk | null | undefined {
  for (let above = dirname(path); above !== "."; above = dirname(above))
    if (entryAt(join(workspace, above))?.isDirectory() === false) return undefined;
  const found = entryAt(join(workspace, path));
  if (!found) return null;
  if (!found.isFile() || found.size > MAX_BYTES) return undefined;
  const bytes = readFileSync(join(workspace, path));
  const blob = createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
  return { blob, mode: found.mode & 0o100 ? EXECUTABLE : "100644", bytes };
}

const isSame = (found: FileVersion | null | undefined, version: FileVersion | null) =>
  found !== undefined && found?.blob === version?.blob && found?.mode === version?.mode;

/** One file's part in a checkout. */
interface Replacement {
  path: string;
  /** What must still be on disk. */
  found: FileVersion | null;
  after: FileVersion | null;
  /** Set if the thread has edited the file. */
  edit?: { bytes: Buffer; before: FileVersion };
}

function replacementOf(workspace: string, { path, versions }: FileChange): Replacement | null {
  if (!isOrdinaryPath(path) || !versions?.every(isPlainFile)) return null;
  const [before, after] = versions;
  const onDisk = versionOnDisk(workspace, path);
  const found = onDisk ? { blob: onDisk.blob, mode: onDisk.mode } : null;
  // It has the new version already if an earlier try was cut short.
  if (isSame(onDisk, before) || isSame(onDisk, after)) return { path, found, after };
  if (!onDisk || !before || !after || onDisk.mode !== before.mode) return null;
  return { path, found, after, edit: { bytes: onDisk.bytes, before } };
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

/** Null on a conflict, and for a binary file. */
async function mergeCleanly(jj: Jj, versions: [ours: Buffer, base: Buffer, theirs: Buffer]) {
  const drafts = versions.map((bytes, at) => {
    const draft = stateFile(jj.directory, `kiki-merging-${at}`);
    writeFileSync(draft, bytes, { mode: 0o600 });
    return draft;
  });
  const { code, stdout } = await jj.run("git", ["merge-file", "--stdout", ...drafts], {
    cwd: "/",
    encoding: "latin1",
  });
  for (const draft of drafts) rmSync(draft);
  return code === 0 ? Buffer.from(stdout, "latin1") : null;
}

export interface DirectCheckout {
  /** The files whose unrecorded edits it merges. They stay unrecorded. */
  merged: string[];
  /** Looks again first, and says whether it went ahead. */
  carryOut(): boolean;
}

/** Reads what a direct checkout of the head needs. Null if the update needs jj. */
export async function prepareCheckout(jj: Jj, assessment: Assessment): Promise<DirectCheckout | null> {
  const { operation, checkout, disk, head, incoming } = assessment;
  const workspace = jj.directory;
  if (incoming.length > MAX_FILES || isLeftToJj(workspace)) return null;
  const replacements = incoming.flatMap((change) => replacementOf(workspace, change) ?? []);
  const merged = replacements.flatMap(({ path, edit }) => (edit ? path : []));
  if (replacements.length < incoming.length || merged.length > MAX_MERGES) return null;

  const blobs = replacements.flatMap(({ after, edit }) =>
    [after, edit?.before].flatMap((each) => each?.blob ?? []),
  );
  const [from, to, ...read] = await readObjects(
    jj,
    [`${disk.commit}^{tree}`, `${head.commit}^{tree}`, ...blobs],
    MAX_BYTES,
  );
  if (!from || !to) return null;
  const contents = new Map(read.map(({ id, bytes }) => [id, bytes]));
  const bytesOf = ({ blob }: FileVersion) => contents.get(blob) as Buffer;

  const written: { path: string; mode: string; bytes: Buffer }[] = [];
  for (const { path, after, edit } of replacements) {
    if (!after) continue;
    const bytes = edit
      ? await mergeCleanly(jj, [edit.bytes, bytesOf(edit.before), bytesOf(after)])
      : bytesOf(after);
    if (!bytes) return null;
    written.push({ path, mode: after.mode, bytes });
  }
  const removed = replacements.flatMap(({ path, after }) => (after ? [] : path));
  const change = { from: from.id, to: to.id, written: written.map(({ path }) => path), removed };

  function carryOut(): boolean {
    if (checkoutOperation(workspace) !== checkout || lockedSinceMs(workspace)) return false;
    const state = treeStateAfter(readFileSync(stateFile(workspace, "tree_state")), change);
    if (!state || !replacements.every(({ path, found }) => isSame(versionOnDisk(workspace, path), found)))
      return false;
    for (const path of removed) remove(workspace, path);
    for (const { path, mode, bytes } of written) write(workspace, path, mode, bytes);
    // jj distrusts what it noted of files that are as new as its record, and must go on doing so.
    noteCheckout(workspace, operation, state, lastScanMs(workspace));
    return true;
  }
  return { merged, carryOut };
}
