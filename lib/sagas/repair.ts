import { mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { checkoutOperation } from "../adapters/jj/repo-files.ts";
import { byChange, setBookmark } from "../adapters/jj/rewrites.ts";
import { pointAtStore, storeOf, workspaceNameAt } from "../adapters/jj/workspace-files.ts";
import { byCommit, findCommits, forgetWorkspace, headRevset } from "../adapters/jj/workspaces.ts";
import { inodeOf } from "../adapters/workspace/inspect.ts";
import { removeTree } from "../adapters/workspace/move.ts";
import { commitsOfChange, headOf, type RepoView, revisionOf, startingPoint } from "../model/repo-view.ts";
import type { Thread } from "../model/thread.ts";
import { bookmarkTargets } from "../model/threads/faults.ts";
import { besideWorkspace } from "../services/threads/paths.ts";
import { checkProjections, revive } from "../services/threads/projections.ts";
import type { Scope } from "../services/threads/scope.ts";
import { registerAt, type Start } from "../services/threads/starting-points.ts";
import type { Saga } from "./runner.ts";
import { furnish, listPrivateFiles, runSetup } from "./start-up.ts";

export interface RepairState {
  plan: string;
  /** The directory or the bookmark to adopt. */
  adopted: string | null;
  start: Start | null;
}

/** The head that jj has for the workspace; else the one that its files came from; else the checkpoint. */
async function lastHead(scope: Scope, thread: Thread, view: RepoView): Promise<Start> {
  const find = (operation: string, revset: string) =>
    findCommits(scope.jj, operation, revset).catch(() => []);
  const operation = checkoutOperation(thread.workspace);
  const [last] = operation ? await find(operation, headRevset(thread.workspaceName)) : [];
  const head = headOf(view, thread.workspaceName) ?? last ?? thread.checkpoint;
  if (!head) return { revset: byCommit(startingPoint(view)), inPlace: false };
  const versions = await find(view.operation, byChange(head.change));
  if (versions.length === 1 && !("blank" in head && head.blank))
    return { revset: byChange(head.change), inPlace: true };
  // Forgetting a workspace abandons a blank head, and naming its commit brings it back.
  return {
    revset: byCommit(versions.length === 1 ? (versions[0]?.commit ?? head.commit) : head.commit),
    inPlace: true,
  };
}

async function registerAgain(scope: Scope, thread: Thread, directory: string, start: Start): Promise<void> {
  const writeFiles = await scope.locked(async () => {
    if (workspaceNameAt(directory) === null) await forgetWorkspace(scope.jj, thread.workspaceName);
    mkdirSync(directory, { recursive: true });
    return registerAt(scope, thread, directory, start);
  });
  await writeFiles();
}

/** jj registers only an empty directory, so one beside the real one stands in, and no file of that is touched. */
async function recreateRecord(scope: Scope, thread: Thread, start: Start): Promise<void> {
  const standIn = besideWorkspace(thread, "record");
  await registerAgain(scope, thread, standIn, start);
  if (workspaceNameAt(thread.workspace) === null) {
    rmSync(join(thread.workspace, ".jj"), { recursive: true, force: true });
    renameSync(join(standIn, ".jj"), join(thread.workspace, ".jj"));
  }
  await removeTree(scope.context.world.run, standIn);
}

async function mend(scope: Scope, { plan, adopted, start }: RepairState): Promise<unknown> {
  const { db, repo } = scope.context;
  const thread = await scope.context.thread();
  if (plan === "recreate-workspace" && start) {
    // What runs in the session has a deleted directory as its own.
    await scope.session.end(`kiki: restarting ${thread.name}`, scope.by.pid);
    await scope.context.parts.agent.gone();
    return registerAgain(scope, thread, thread.workspace, start);
  }
  if (plan === "recreate-record" && start) return recreateRecord(scope, thread, start);
  if (plan === "adopt-rename" && adopted) return db.patchThread(thread.id, { bookmark: adopted });
  if (adopted) {
    pointAtStore(adopted, storeOf(repo.root) ?? "");
    await db.patchWorkspaceRecord(thread.id, { inode: inodeOf(adopted) });
    return db.patchThread(thread.id, { workspace: adopted });
  }
  return scope.locked(async () => {
    const view = await scope.view();
    const [checkpoint, twin] = commitsOfChange(view, thread.checkpoint?.change ?? "");
    const restored = (twin ? undefined : checkpoint) ?? headOf(view, thread.workspaceName);
    const target = plan === "adopt-bookmark" ? bookmarkTargets(view, thread.bookmark)[0] : restored;
    if (!target) return;
    if (plan === "restore-bookmark") await setBookmark(scope.jj, thread.bookmark, byCommit(target.commit));
    await db.patchThread(thread.id, { checkpoint: revisionOf(target) });
  });
}

/** Mends a workspace or a bookmark. A session needs no journal: starting it again is always safe. */
export const repairSaga: Saga<Scope, RepairState> = {
  name: "repair",
  steps: [
    {
      name: "find-head",
      async run(scope, { plan }) {
        return {
          start: plan.startsWith("recreate-")
            ? await lastHead(scope, await scope.context.thread(), await scope.view())
            : null,
        };
      },
    },
    { name: "mend", commits: true, run: async (scope, state) => void (await mend(scope, state)) },
    {
      name: "restart",
      yields: true,
      async run(scope, { plan }) {
        await checkProjections(scope);
        if (plan !== "recreate-workspace" || !scope.by.env) return;
        await furnish(scope, await listPrivateFiles(scope));
        await scope.session.restore(scope.by.env, scope.by.terminal);
        await runSetup(scope);
        await revive(scope);
      },
    },
  ],
  failed: checkProjections,
};
