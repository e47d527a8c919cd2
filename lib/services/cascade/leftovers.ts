import { dropScratch, foldEdits, foldStray, graft } from "../../adapters/jj/parking.ts";
import { byChange } from "../../adapters/jj/rewrites.ts";
import type { Jj } from "../../adapters/jj/runner.ts";
import { readEvolution } from "../../adapters/jj/view.ts";
import type { Assessment } from "../../model/cascade/classify.ts";
import { isScratchBase } from "../../model/cascade/scratch.ts";
import type { Commit } from "../../model/repo-view.ts";

/** The commit's newest version into which no other change had been squashed. */
async function lastPureVersion(jj: Jj, operation: string, { commit: latest, change }: Commit) {
  const versions = await readEvolution(jj, operation, [latest]);
  for (const { commit } of versions.filter((version) => version.change === change)) {
    const earlier = await readEvolution(jj, operation, [commit]);
    if (earlier.every((version) => version.change === change)) return commit;
  }
  return latest;
}

async function clearBase(jj: Jj, operation: string, base: Commit): Promise<void> {
  // Someone may have squashed work into it while the workspace was left parked.
  const pure = await lastPureVersion(jj, operation, base);
  if (pure !== base.commit) await graft(jj, pure, base.commit, `${byChange(base.change)}-`);
  await dropScratch(jj, byChange(base.change));
}

/**
 * update-stale snapshots at the workspace's last operation. If it was parked then, that brings EDITS back after
 * it has been folded, and only what the snapshot added is missing from the head.
 */
async function clearStray(jj: Jj, { operation, head, chain }: Assessment, stray: Commit): Promise<void> {
  const [versions, ofHead] = await Promise.all([
    readEvolution(jj, operation, [stray.commit]),
    readEvolution(jj, operation, [head.commit, ...chain]),
  ]);
  const folded = versions.find(({ commit }) => ofHead.some((version) => version.commit === commit));
  if (!folded) return foldStray(jj, byChange(stray.change));
  const snapshot = versions.find(({ parents }) => parents.join() === folded.parents.join());
  if (snapshot && snapshot !== folded) await graft(jj, folded.commit, snapshot.commit, "@");
  await dropScratch(jj, byChange(stray.change));
}

/** Clears away one scratch commit, and keeps the work in it. No file moves. */
export async function clearLeftover(jj: Jj, assessment: Assessment, scratch: Commit[]): Promise<void> {
  const { operation, head, chain } = assessment;
  const base = scratch.find(isScratchBase);
  const [edits] = scratch;
  if (base) return clearBase(jj, operation, base);
  if (!edits) return;
  if (!chain.includes(edits.commit)) return clearStray(jj, assessment, edits);
  await foldEdits(jj, byChange(edits.change), edits.commit === head.commit);
}
