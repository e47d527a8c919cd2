// Taking a workspace's directory away without losing a file.
import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { snapshot } from "../../adapters/jj/rewrites.ts";
import { jjIn } from "../../adapters/jj/runner.ts";
import { recordedFiles, storeOf } from "../../adapters/jj/workspace-files.ts";
import { forgetWorkspace } from "../../adapters/jj/workspaces.ts";
import { holdsWorkspace } from "../../adapters/workspace/inspect.ts";
import { entryAt, freePath, moveTree, removeTree } from "../../adapters/workspace/move.ts";
import { fingerprint } from "../../adapters/workspace/scan.ts";
import type { Thread } from "../../model/thread.ts";
import { isWithin, type KeptEntry, keptEntries, wronglyDisposable } from "../../model/threads/survey.ts";
import type { Teardown } from "./contract.ts";
import { besideWorkspace, recoveryOf } from "./paths.ts";
import type { Scope } from "./scope.ts";

export type Sorting = Pick<Teardown, "fingerprints" | "newestChangeMs" | "kept" | "disposable" | "precious">;

export interface Survey {
  sorting: Sorting;
  kept: KeptEntry[];
  deleted: string[];
  unreadable: string[];
}

async function scanRequest(
  { context }: Scope,
  { disposable, precious }: Pick<Sorting, "disposable" | "precious">,
) {
  const { id, workspace } = await context.thread();
  const { copies } = await context.db.workspaceRecord(id);
  return { directory: workspace, disposable, precious, copies };
}

export const recheck = async (scope: Scope, sorting: Sorting) =>
  scope.context.world.jobs.recheckWorkspace(await scanRequest(scope, sorting), sorting.newestChangeMs);

/** Looks at the files before `record` snapshots them: whatever is written after the look changes a fingerprint. */
export async function survey(
  scope: Scope,
  record: () => Promise<unknown>,
  precious: string[] = [],
): Promise<Survey> {
  const rules = { disposable: scope.loaded.config.workspace.disposable, precious };
  const found = await scope.context.world.jobs.scanWorkspace(await scanRequest(scope, rules));
  await record();
  const tracked = recordedFiles((await scope.context.thread()).workspace);
  const misjudged = wronglyDisposable(found, tracked);
  if (misjudged.length > 0) return survey(scope, record, [...precious, ...misjudged]);
  const kept = keptEntries(found, tracked);
  const keptPaths = new Set(kept.map(({ path }) => path));
  const doomed = found.files.filter(({ path }) => !isWithin(path, keptPaths));
  const copies = doomed.filter(({ unchangedCopy }) => unchangedCopy).map(({ path }) => path);
  return {
    sorting: {
      ...rules,
      fingerprints: { doomed: fingerprint(doomed), all: fingerprint(found.files) },
      newestChangeMs: found.files.reduce((newest, { changedAtMs }) => Math.max(newest, changedAtMs), 0),
      kept: [...keptPaths],
    },
    kept,
    deleted: [...found.disposable.filter((path) => !isWithin(path, keptPaths)), ...copies],
    unreadable: found.unreadable,
  };
}

export async function keepFiles({ context }: Scope, kept: string[], recovery: string): Promise<void> {
  const { workspace } = await context.thread();
  for (const path of kept) await moveTree(context.world.run, join(workspace, path), join(recovery, path));
}

/** Moves the directory to the trash if it holds exactly what was surveyed as safe to delete, else to recovery. */
export async function removeDirectory(
  scope: Scope,
  sorting: Sorting | null,
  recovery: string,
): Promise<void> {
  const { run } = scope.context.world;
  const thread = await scope.context.thread();
  if (!entryAt(thread.workspace)) return;
  const left = sorting && (await recheck(scope, sorting));
  if (left?.isWhole && left.fingerprint === sorting?.fingerprints.doomed) {
    await emptyTrash(scope);
    return renameSync(thread.workspace, trashOf(thread));
  }
  const aside = freePath(`${recovery}-workspace`);
  await moveTree(run, thread.workspace, aside);
  scope.remarks.warnings.push(
    `the directory may hold the only copy of something, so it was moved to ${aside}`,
  );
}

const trashOf = (thread: Thread) => besideWorkspace(thread, "deleted");

export const emptyTrash = async ({ context }: Scope) =>
  removeTree(context.world.run, trashOf(await context.thread()));

/** False once the main checkout has been deleted or moved. */
export const hasRepo = ({ context }: Scope) => storeOf(context.repo.root) !== null;

export async function forgetThreadWorkspace(scope: Scope): Promise<void> {
  const { workspaceName } = await scope.context.thread();
  if (hasRepo(scope)) await scope.locked(() => forgetWorkspace(scope.jj, workspaceName));
}

/** Undoes a checkout. Whatever was written there meanwhile ends up in a commit or in `recovery`. */
export async function dismantle(scope: Scope, recovery?: string): Promise<void> {
  const { world, repo, parts } = scope.context;
  const thread = await scope.context.thread();
  const folder = recovery ?? recoveryOf(world.home, thread);
  await scope.session.end(`${thread.name} could not be started`);
  await parts.agent.gone();
  const record = async () => {
    if (!holdsWorkspace(thread.workspace, repo.root, thread.workspaceName)) return;
    await scope.locked(() => snapshot(jjIn(world.run, thread.workspace, "workspace")));
  };
  const surveyed = existsSync(thread.workspace) ? await survey(scope, record).catch(() => null) : null;
  await keepFiles(scope, surveyed?.sorting.kept ?? [], folder);
  await removeDirectory(scope, surveyed?.sorting ?? null, folder);
  await emptyTrash(scope);
}
