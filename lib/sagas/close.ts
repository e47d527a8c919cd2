import { setBookmark } from "../adapters/jj/rewrites.ts";
import { byCommit } from "../adapters/jj/workspaces.ts";
import { revisionOf, workTip } from "../model/repo-view.ts";
import { forgetThreadWorkspace, hasRepo } from "../services/threads/directory.ts";
import { presentHead } from "../services/threads/plan-teardown.ts";
import type { Scope } from "../services/threads/scope.ts";
import type { Saga } from "./runner.ts";
import { freezeStep, markFailed, removalSteps, type TeardownState } from "./teardown.ts";

async function checkpoint(scope: Scope): Promise<void> {
  const { db, threadId } = scope.context;
  const thread = await db.patchThread(threadId, { lifecycle: "CloseCommit" });
  if (!hasRepo(scope)) return db.shelveThread(threadId, null);
  await scope.locked(async () => {
    const view = await scope.view();
    const head = presentHead(view, thread);
    // Once its work is merged, a bookmark would only keep an empty commit alive.
    const isSpent = thread.merged && head?.blank;
    if (head && !isSpent && view.bookmarks.get(thread.bookmark)?.join() !== head.commit) {
      await setBookmark(scope.jj, thread.bookmark, byCommit(head.commit));
    }
    await db.shelveThread(threadId, head ? revisionOf(isSpent ? workTip(view, head) : head) : null);
  });
}

export const closeSaga: Saga<Scope, TeardownState> = {
  name: "close",
  steps: [
    freezeStep(),
    { name: "checkpoint", commits: true, run: checkpoint },
    ...removalSteps<TeardownState>("closed", forgetThreadWorkspace),
    {
      name: "archive",
      async run({ context, remarks }, { teardown }) {
        const { session } = await context.thread();
        const ended = { ...session, id: null, serverPid: null, agentPanePid: null };
        await context.db.patchThread(context.threadId, {
          lifecycle: "Closed",
          error: null,
          faults: [],
          session: ended,
        });
        if (teardown.kept.length > 0) remarks.notes.push(`its untracked files are in ${teardown.recovery}`);
      },
    },
  ],
  failed: async (scope, _, failure, undone) => undone || markFailed(scope, "CloseFailed", failure),
};
