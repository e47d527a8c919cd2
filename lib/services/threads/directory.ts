// Taking a workspace's directory away without losing a file.
import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { snapshot } from "../../adapters/jj/rewrites.ts";
import { jjIn } from "../../adapters/jj/runner.ts";
import { storeOf } from "../../adapters/jj/workspace-files.ts";
import { forgetWorkspace } from "../../adapters/jj/workspaces.ts";
import { holdsWorkspace } from "../../adapters/workspace/inspect.ts";
import { entryAt, freePath, moveTree, removeTree } from "../../adapters/workspace/move.ts";
import { fileSystemNowMs, recheckWorkspace, surveyWorkspace } from "../../adapters/workspace/scan.ts";
import { discard } from "../../adapters/workspace/trash.ts";
import type { Sorting, Survey } from "../../model/threads/survey.ts";
import { besideWorkspace, recoveryOf } from "./paths.ts";
import type { Scope } from "./scope.ts";

/** Up to this many, a scan is over long before a worker of the pool could start. */
const SMALL = { maxFiles: 4000 };

export async function recheck(
  { context }: Scope,
  directory: string,
  { disposable, precious, newestChangeMs }: Sorting,
) {
  const request = { directory, disposable, precious };
  return (
    recheckWorkspace({ ...request, ...SMALL }, newestChangeMs) ??
    context.world.jobs.recheckWorkspace(request, newestChangeMs)
  );
}

/**
 * Has the edits recorded, and sorts the files. Whatever is written too late to be recorded changes a fingerprint.
 * `record` may say when its snapshot is taken, so that the look need not wait for the rest.
 */
export async function survey(
  scope: Scope,
  record: (onSnapshot?: () => void) => Promise<unknown> = (onSnapshot) =>
    scope.context.parts.cascade.steps.recordEdits({ onSnapshot }),
): Promise<Survey> {
  const { world, db, thread } = scope.context;
  const { id, workspace: directory } = await thread();
  const { copies } = await db.workspaceRecord(id);
  const request = { directory, disposable: scope.loaded.config.workspace.disposable, precious: [], copies };
  const look = async () =>
    (surveyWorkspace({ ...request, ...SMALL }) ?? (await world.jobs.surveyWorkspace(request))) as Survey;

  const beganMs = fileSystemNowMs(directory);
  let early: Promise<Survey> | undefined;
  await record(() => {
    early = nextTurn().then(look);
    early.catch(() => {});
  });
  const first = await (early ?? look());
  if (first.stillSinceMs < beganMs) return first;

  // The snapshot may have missed a write. This one misses none that the first look saw.
  await record();
  const second = await look();
  const isSame = second.sorting.fingerprints.all === first.sorting.fingerprints.all;
  return isSame
    ? second
    : {
        ...second,
        sorting: {
          ...second.sorting,
          fingerprints: first.sorting.fingerprints,
          newestChangeMs: first.sorting.newestChangeMs,
        },
      };
}

export async function keepFiles({ context }: Scope, kept: string[], recovery: string): Promise<void> {
  const { workspace } = await context.thread();
  for (const path of kept) await moveTree(context.world.run, join(workspace, path), join(recovery, path));
}

/** Discards the directory if it holds exactly what was surveyed as safe to delete, else moves it to recovery. */
export async function removeDirectory(
  scope: Scope,
  sorting: Sorting | null,
  recovery: string,
): Promise<void> {
  const { world, repo } = scope.context;
  const thread = await scope.context.thread();
  // Under this name it has passed the check, and may be half deleted.
  const checked = besideWorkspace(thread, "deleted");
  await removeTree(world.run, checked);
  if (!entryAt(thread.workspace)) return;
  const left = sorting && (await recheck(scope, thread.workspace, sorting));
  if (left?.isWhole && left.fingerprint === sorting?.fingerprints.doomed) {
    renameSync(thread.workspace, checked);
    await discard(world.run, repo.root, checked);
    return world.emit("trash.filled", { repoId: repo.id });
  }
  const aside = freePath(`${recovery}-workspace`);
  await moveTree(world.run, thread.workspace, aside);
  scope.remarks.warnings.push(
    `the directory may hold the only copy of something, so it was moved to ${aside}`,
  );
}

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
}
