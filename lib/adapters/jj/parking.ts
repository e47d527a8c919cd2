import { SCRATCH_BASE, SCRATCH_COPY, SCRATCH_EDITS, SCRATCH_GRAFT } from "../../model/cascade/scratch.ts";
import { ROOT_COMMIT } from "../../model/repo-view.ts";
import { squash, stillVisible } from "./rewrites.ts";
import { type Jj, quoted } from "./runner.ts";
import type { Version } from "./view.ts";

// jj will only snapshot a workspace whose head has the tree that it last wrote there. So a stale workspace is
// parked on two scratch commits above its head: BASE holds that tree, and EDITS takes the snapshot.
//
//   head ── BASE ── EDITS (@)
//
// Dropping BASE merges the edits into the head's files, and folding EDITS into the head ends the parking.

const described = (opening: string, among: string) => `(${among}) & subject(glob:${quoted(`${opening}*`)})`;

// Someone else's jj can move the workspace between any two steps, so each names the commit that it expects.
const PARKED_BASE = described(SCRATCH_BASE, "@- | @--");
const PARKED_EDITS = described(SCRATCH_EDITS, "@");

/**
 * `base` is `disk`, unless the head lacks some of `disk`'s work. That work then gets an EDITS of its own, below the
 * other: if the head has some of it after all, a later edit still replaces it.
 */
export async function park(jj: Jj, workspaceName: string, disk: string, base: string): Promise<void> {
  // Not checked out until it is filled: a snapshot must never land in BASE.
  await jj.write(["new", "--no-edit", "@", "-m", SCRATCH_BASE + workspaceName]);
  const made = `exactly(${described(SCRATCH_BASE, "@+")}, 1)`;
  await jj.write(["restore", "--from", base, "--into", made]);
  await jj.write(["new", made, "-m", SCRATCH_EDITS + workspaceName]);
  if (base === disk) return;
  await jj.write(["restore", "--from", disk, "--into", PARKED_EDITS]);
  await jj.write(["new", PARKED_EDITS, "-m", SCRATCH_EDITS + workspaceName]);
}

/** Snapshots, merges, and writes just the files that differ. */
export const dropBaseAndMoveFiles = (jj: Jj) => jj.withFiles(["abandon", PARKED_BASE]);

export const dropScratch = (jj: Jj, scratch = PARKED_BASE) => jj.write(["abandon", scratch]);

export const foldStray = (jj: Jj, edits: string) => squash(jj, edits, "@");

/** `edits` is a revset; `isHead` says that the workspace is on it. */
export async function foldEdits(
  jj: Jj,
  edits = described(SCRATCH_EDITS, "@+"),
  isHead = true,
): Promise<void> {
  if (isHead) await jj.write(["edit", `(${PARKED_EDITS})- ~ (${PARKED_BASE})`]);
  await squash(jj, edits, `(${edits})-`);
}

/** Applies the difference between two commits' trees to `into`, merging. */
export async function graft(jj: Jj, from: string, to: string, into: string): Promise<void> {
  const lower = described(SCRATCH_GRAFT, `${ROOT_COMMIT}+`);
  const upper = described(SCRATCH_GRAFT, `${ROOT_COMMIT}++`);
  const clear = () => jj.write(["abandon", `(${lower}) | (${upper})`]);
  await clear();
  await jj.write(["new", "--no-edit", ROOT_COMMIT, "-m", SCRATCH_GRAFT]);
  await jj.write(["restore", "--from", from, "--into", lower]);
  await jj.write(["new", "--no-edit", lower, "-m", SCRATCH_GRAFT]);
  await jj.write(["restore", "--from", to, "--into", upper]);
  await squash(jj, upper, into);
  await clear();
}

/**
 * Applies to `into` what a commit has gained since an earlier version. What it has gained or lost only by being
 * rebased is left out.
 */
export async function graftGains(jj: Jj, earlier: Version, later: Version, into: string): Promise<void> {
  if (earlier.parents.join() === later.parents.join()) return graft(jj, earlier.commit, later.commit, into);
  const copy = described(SCRATCH_COPY, "visible_heads()");
  const subject = `--config=templates.duplicate_description='${quoted(SCRATCH_COPY)}'`;
  await dropScratch(jj, copy);
  await jj.write([
    subject,
    "duplicate",
    earlier.commit,
    ...later.parents.flatMap((id) => ["-o", stillVisible(id)]),
  ]);
  await graft(jj, copy, later.commit, into).finally(() => dropScratch(jj, copy));
}
