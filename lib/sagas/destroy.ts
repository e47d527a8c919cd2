import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { abandonCommits, forgetBookmark } from "../adapters/jj/workspaces.ts";
import { repoPaths } from "../model/home.ts";
import { isOpen } from "../model/thread.ts";
import { forgetThreadWorkspace, hasRepo } from "../services/threads/directory.ts";
import type { Destruction } from "../services/threads/plan-teardown.ts";
import type { Scope } from "../services/threads/scope.ts";
import type { Saga } from "./runner.ts";
import { freezeStep, markFailed, removalSteps, type TeardownState } from "./teardown.ts";

export interface DestroyState extends TeardownState, Destruction {
  /** It has nothing left in jj, where its names may now be someone else's. */
  isBare: boolean;
}

function recoveryFolders({ context: { world, repo, threadId } }: Scope): string[] {
  const { recovery } = repoPaths(world.home, repo.id);
  const names = existsSync(recovery) ? readdirSync(recovery) : [];
  return names.filter((name) => name.includes(threadId.slice(-8))).map((name) => join(recovery, name));
}

async function forget(scope: Scope, { isBare, before, abandoned }: DestroyState): Promise<void> {
  if (isBare || !hasRepo(scope)) return;
  const { bookmark } = await scope.context.thread();
  await scope.locked(() => forgetBookmark(scope.jj, bookmark));
  if (isOpen({ lifecycle: before })) await forgetThreadWorkspace(scope);
  if (abandoned.length > 0) await scope.locked(() => abandonCommits(scope.jj, abandoned));
}

export const destroySaga: Saga<Scope, DestroyState> = {
  name: "destroy",
  steps: [
    freezeStep(),
    {
      name: "condemn",
      commits: true,
      async run({ context: { db, threadId } }, { keepLog }) {
        await db.patchWorkspaceRecord(threadId, { keepLog });
        await db.patchThread(threadId, { lifecycle: "DestroyCommit" });
      },
    },
    ...removalSteps<DestroyState>("destroyed", forget),
    {
      name: "delete-record",
      async run(scope, { keepLog }) {
        const { db, world, repo, threadId } = scope.context;
        const paths = repoPaths(world.home, repo.id);
        for (const path of [paths.harness(threadId), paths.errorLog(threadId)])
          rmSync(path, { recursive: true, force: true });
        scope.remarks.notes.push(
          ...recoveryFolders(scope).map((folder) => `its untracked files stay in ${folder}`),
        );
        if (!keepLog) return db.deleteThread(threadId);
        await db.patchThread(threadId, {
          lifecycle: "Destroyed",
          error: null,
          faults: [],
          follows: null,
          move: null,
        });
      },
    },
  ],
  failed: async (scope, _, failure, undone) => undone || markFailed(scope, "DestroyFailed", failure),
};
