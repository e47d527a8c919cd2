import { mkdirSync } from "node:fs";
import { byChange, setBookmark } from "../adapters/jj/rewrites.ts";
import { byCommit, forgetBookmark, headRevset, registerWorkspace } from "../adapters/jj/workspaces.ts";
import type { CopyList } from "../adapters/workspace/copy.ts";
import { headOf, type Revision, revisionOf } from "../model/repo-view.ts";
import type { Thread } from "../model/thread.ts";
import { together } from "../model/together.ts";
import type { PaneRole } from "../ports/tmux.ts";
import { dismantle, forgetThreadWorkspace } from "../services/threads/directory.ts";
import type { Scope } from "../services/threads/scope.ts";
import type { Saga } from "./runner.ts";
import { furnish, listPrivateFiles, type StartUp, startUpSteps } from "./start-up.ts";

export interface CreateState extends StartUp {
  thread: Thread;
  base: Revision;
  adoptsBookmark: boolean;
  panes: PaneRole[];
  copies: CopyList;
}

/** Begins to write the files. That adds no operation, so it goes on without the lock. */
async function register(scope: Scope, { thread, base, adoptsBookmark }: CreateState) {
  const { workspace, workspaceName, bookmark } = thread;
  // A parent's snapshot may have replaced the pinned commit by now, and checking that out would revive it.
  const start = thread.follows ? byChange(base.change) : byCommit(base.commit);
  const writing = (await registerWorkspace(scope.jj, workspaceName, workspace, start)).writeFiles();
  const written = writing.catch(() => {});
  if (!adoptsBookmark) {
    await setBookmark(scope.jj, bookmark, headRevset(workspaceName)).catch(async (error) => {
      await written;
      throw error;
    });
  }
  return { writing };
}

export const createSaga: Saga<Scope, CreateState> = {
  name: "create",
  steps: [
    {
      name: "record",
      async run(scope, { thread, base }) {
        scope.needEnv();
        await scope.context.db.reserveThread(thread, base);
      },
    },
    {
      name: "workspace",
      progress: "adding the workspace",
      async run(scope, state) {
        const env = scope.needEnv();
        mkdirSync(state.thread.workspace, { recursive: true });
        const { writing } = await scope.locked(() => scope.unwatched(() => register(scope, state)));
        const [, { roles, warnings }, copies] = await together([
          writing,
          scope.session.open(env, scope.by.terminal),
          listPrivateFiles(scope),
        ]);
        scope.remarks.warnings.push(...warnings);
        return { panes: roles, copies };
      },
      async undo(scope, { thread, adoptsBookmark }) {
        await dismantle(scope);
        // First, so that jj abandons a blank head along with its workspace.
        if (!adoptsBookmark) await scope.locked(() => forgetBookmark(scope.jj, thread.bookmark));
        await forgetThreadWorkspace(scope);
      },
    },
    {
      name: "furnish",
      progress: "copying private files",
      async run(scope, { copies, panes }) {
        await furnish(scope, copies);
        await scope.session.startSidePanes(panes, scope.needEnv());
      },
    },
    ...startUpSteps<CreateState>(),
    {
      name: "activate",
      async run(scope, { thread, base, adoptsBookmark }) {
        const view = await scope.view();
        const marked =
          view.commits[view.bookmarks.get(thread.bookmark)?.[0] ?? ""] ?? headOf(view, thread.workspaceName);
        const checkpoint = marked && !adoptsBookmark ? revisionOf(marked) : base;
        await scope.context.db.activateThread(thread.id, { checkpoint });
      },
    },
  ],

  async failed({ context: { db } }, { thread }, error, undone) {
    if (!(await db.findThread(thread.id))) return;
    await db.patchWorkspaceRecord(thread.id, { undone });
    await db.patchThread(thread.id, { lifecycle: "CreateFailed", error, follows: null });
  },
};
