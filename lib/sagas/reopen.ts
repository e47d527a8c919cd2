import { mkdirSync } from "node:fs";
import { setBookmark } from "../adapters/jj/rewrites.ts";
import { headRevset } from "../adapters/jj/workspaces.ts";
import type { CopyList } from "../adapters/workspace/copy.ts";
import { mergeInto } from "../adapters/workspace/move.ts";
import { headOf, revisionOf } from "../model/repo-view.ts";
import { together } from "../model/together.ts";
import type { PaneRole } from "../ports/tmux.ts";
import { dismantle, forgetThreadWorkspace } from "../services/threads/directory.ts";
import { ignoresOf, portBlockFor } from "../services/threads/furnish.ts";
import type { Scope } from "../services/threads/scope.ts";
import { registerAt, type Start } from "../services/threads/starting-points.ts";
import type { Saga } from "./runner.ts";
import { furnish, listPrivateFiles, type StartUp, someOf, startUpSteps } from "./start-up.ts";

export interface ReopenState extends StartUp {
  start: Start;
  /** Set when a named plan chose a start other than the checkpoint. */
  elsewhere: { leavesParent: boolean } | null;
  panes: PaneRole[];
  copies: CopyList;
}

async function restoreKeptFiles(scope: Scope): Promise<void> {
  const { world, repo, db } = scope.context;
  const { id, workspace } = await scope.context.thread();
  const { recovery, ignored } = await db.workspaceRecord(id);
  if (!recovery) return;
  // The ignore rules may have changed below the thread, and a private file must not be committed.
  const still = new Set(await ignoresOf(world, repo, scope.needEnv()).filter(workspace, ignored));
  const exposed = ignored.filter((path) => !still.has(path)).map((path) => path.replace(/\/$/, ""));
  const left = await mergeInto(world.run, recovery, workspace, exposed);
  if (left.length === 0) return void scope.remarks.notes.push("its untracked files are back");
  scope.remarks.warnings.push(
    `left ${someOf(left)} in ${recovery}: the workspace now tracks those paths, or no longer ignores them`,
  );
}

export const reopenSaga: Saga<Scope, ReopenState> = {
  name: "reopen",
  steps: [
    {
      name: "record",
      async run({ context: { db, world, threadId, thread } }) {
        const port = await portBlockFor(world, (await thread()).port);
        await db.patchThread(threadId, { lifecycle: "Creating", port });
      },
      undo: ({ context }) => context.db.patchThread(context.threadId, { lifecycle: "Closed" }),
    },
    {
      name: "workspace",
      progress: "adding the workspace",
      async run(scope, { start }) {
        const env = scope.needEnv();
        const thread = await scope.context.thread();
        mkdirSync(thread.workspace, { recursive: true });
        const writeFiles = await scope.locked(() => registerAt(scope, thread, thread.workspace, start));
        const [, { roles, warnings }, copies] = await together([
          writeFiles(),
          scope.session.open(env, scope.by.terminal),
          listPrivateFiles(scope),
        ]);
        scope.remarks.warnings.push(...warnings);
        return { panes: roles, copies };
      },
      async undo(scope) {
        const { recovery } = await scope.context.db.workspaceRecord(scope.context.threadId);
        await dismantle(scope, recovery ?? undefined);
        await forgetThreadWorkspace(scope);
      },
    },
    {
      name: "furnish",
      progress: "putting its files back",
      async run(scope, { panes, copies }) {
        await restoreKeptFiles(scope);
        await furnish(scope, copies);
        await scope.session.startSidePanes(panes, scope.needEnv());
      },
    },
    ...startUpSteps<ReopenState>(),
    {
      name: "activate",
      async run(scope, { elsewhere }) {
        const { db } = scope.context;
        const thread = await scope.context.thread();
        const view = await scope.view();
        const head = headOf(view, thread.workspaceName);
        const marks = head && (elsewhere !== null || !view.bookmarks.has(thread.bookmark));
        if (marks)
          await scope.locked(() => setBookmark(scope.jj, thread.bookmark, headRevset(thread.workspaceName)));
        await db.patchWorkspaceRecord(thread.id, { recovery: null, ignored: [] });
        await db.activateThread(thread.id, {
          ...(marks ? { checkpoint: revisionOf(head) } : {}),
          ...(elsewhere?.leavesParent ? { follows: null, move: null, merged: false } : {}),
        });
      },
    },
  ],

  async failed({ context }, _, error, undone) {
    if (!undone) await context.db.patchThread(context.threadId, { lifecycle: "CloseFailed", error });
  },
};
