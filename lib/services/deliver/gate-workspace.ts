import { existsSync } from "node:fs";
import { mkdir, readdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { endGate, runGate } from "../../adapters/gate.ts";
import { discardWorkspace, dropEdits } from "../../adapters/jj/briefs.ts";
import { lastScanMs } from "../../adapters/jj/repo-files.ts";
import { jjIn } from "../../adapters/jj/runner.ts";
import { recordedFiles } from "../../adapters/jj/workspace-files.ts";
import { checkOutOnTop, registerWorkspace } from "../../adapters/jj/workspaces.ts";
import { entryAt } from "../../adapters/workspace/move.ts";
import { type GateRun, gateReport, passed } from "../../model/deliver/delivery.ts";
import { KikiError } from "../../model/errors.ts";
import { headOf } from "../../model/repo-view.ts";
import { trackedFolders } from "../../model/threads/survey.ts";
import type { Environment } from "../../ports/run.ts";
import { refuseUnapprovedCode } from "../threads/committed-code.ts";
import { copyPrivateFiles, portBlockFor, workspaceEnvironment } from "../threads/furnish.ts";
import { withLock } from "../with-lock.ts";
import type { DeliveryRun } from "./run.ts";

/** Where a gate runs. */
export interface GatePlace {
  directory: string;
  env: Environment;
}

export function gateIn(
  run: DeliveryRun,
  place: GatePlace,
  command: string,
  when: GateRun["when"],
  signal: AbortSignal,
) {
  const { id, gateTimeoutSeconds } = run.delivery;
  return runGate(run.world.run, {
    ...place,
    command,
    when,
    mark: id,
    timeoutMs: gateTimeoutSeconds * 1000,
    signal,
  });
}

const nameOf = (run: DeliveryRun) => `kiki-gate-${run.delivery.id}`;

/** Whether every tracked file is as jj last saw it. The change time moves with any write, rename or chmod. */
function isUntouched(directory: string, tracked: string[]): boolean {
  const scannedMs = lastScanMs(directory);
  return tracked.every(
    (path) => (entryAt(join(directory, path))?.ctimeMs ?? Number.POSITIVE_INFINITY) <= scannedMs,
  );
}

/** Deletes all that is not tracked, so that nothing a gate left can help the next one pass. */
async function sweep(directory: string, tracked: string[]): Promise<void> {
  const files = new Set([...tracked, ".jj", ".git"]);
  const folders = trackedFolders(tracked);
  const visit = async (folder: string): Promise<unknown> =>
    Promise.all(
      (await readdir(join(directory, folder), { withFileTypes: true })).map((entry) => {
        const path = join(folder, entry.name);
        if (entry.isDirectory() && folders.has(path)) return visit(path);
        return files.has(path) ? null : rm(join(directory, path), { recursive: true, force: true });
      }),
    );
  await visit("");
}

/**
 * kiki's own workspace, which no agent touches. It is kept from one gate to the next, because a new one costs
 * a whole checkout. Its users take turns by the merge lock.
 */
export async function moveGateWorkspace(run: DeliveryRun, commit: string): Promise<void> {
  const { world, repo, delivery } = run;
  const directory = delivery.gateWorkspace;
  const jj = jjIn(world.run, directory, "deliver");
  const reuse = async () => {
    const tracked = recordedFiles(directory);
    const [view] = await Promise.all([world.watcher.view(repo.id), sweep(directory, tracked)]);
    const isClean = headOf(view, nameOf(run))?.blank && isUntouched(directory, tracked);
    await withLock(world, repo.id, "write", async () => {
      if (!isClean) await dropEdits(jj);
      await checkOutOnTop(jj, commit);
    });
    return true;
  };
  // It goes stale if the user rewrites the target.
  if (existsSync(directory) && (await reuse().catch(() => false))) return;
  await removeGateWorkspace(run);
  await mkdir(dirname(directory), { recursive: true });
  const register = () => registerWorkspace(run.jj, nameOf(run), directory, commit);
  await (await withLock(world, repo.id, "write", register)).writeFiles();
}

/** The gate's workspace on this commit, set up as a thread's would be. */
export async function checkOut(run: DeliveryRun, commit: string, signal: AbortSignal): Promise<GatePlace> {
  const { world, repo, delivery } = run;
  const directory = delivery.gateWorkspace;
  const env = await run.environment(signal);
  const settings = run.settings(env);
  const { config } = settings;
  await moveGateWorkspace(run, commit);
  const port = await portBlockFor(world);
  await copyPrivateFiles(world, repo, directory, config, delivery.harness, env);
  const place = { directory, env: { ...env, ...workspaceEnvironment(repo, directory, port, config) } };
  if (config.workspace.setup) {
    await refuseUnapprovedCode(world, repo, settings);
    const setup = await gateIn(run, place, config.workspace.setup, "on the rebased commit", signal);
    if (!passed(setup)) {
      throw new KikiError(
        "failed",
        gateReport(setup).replace("the gate", "workspace.setup"),
        "mend the setup command",
      );
    }
  }
  return place;
}

export async function removeGateWorkspace(run: DeliveryRun): Promise<void> {
  const { world, repo, delivery } = run;
  const directory = delivery.gateWorkspace;
  if (existsSync(directory)) await endGate(world.run, { mark: delivery.id, directory });
  if ((await world.watcher.view(repo.id)).workspaces.has(nameOf(run))) {
    await withLock(world, repo.id, "write", () => discardWorkspace(run.jj, nameOf(run)));
  }
  await rm(directory, { recursive: true, force: true });
}
