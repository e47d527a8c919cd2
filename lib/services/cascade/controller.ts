import type { cascadeMethods, SyncResult } from "../../../wire/methods/cascade.ts";
import { seal } from "../../adapters/jj/rewrites.ts";
import { jjIn } from "../../adapters/jj/runner.ts";
import { backlogOf } from "../../model/cascade/intent.ts";
import { resolutionNoteOf } from "../../model/cascade/note.ts";
import { KikiError } from "../../model/errors.ts";
import { workTip } from "../../model/repo-view.ts";
import { shellQuote } from "../../model/text.ts";
import { isOpen } from "../../model/thread.ts";
import type { ThreadContext } from "../controller-contract.ts";
import type { Handlers } from "../handler.ts";
import { withLock } from "../with-lock.ts";
import type { CascadePart, ReconcileOptions, Recorded, RecordOptions } from "./contract.ts";
import { Reconciliation } from "./reconcile.ts";
import { cascadeRepairs } from "./repairs.ts";
import { watchResolution } from "./resolution.ts";
import { type Memory, Stopped, Workspace } from "./workspace.ts";

export function cascadePart(context: ThreadContext): CascadePart {
  const { world, repo, db, threadId, parts } = context;
  const memory: Memory = { merges: 0 };
  const open = async () => new Workspace(context, await context.thread(), memory);
  const backlog = async () => backlogOf(await db.openIntents(threadId));
  const writing = <Result>(work: (workspace: Workspace) => Promise<Result>) =>
    context.step(() => withLock(world, repo.id, "write", async () => work(await open())));

  async function sealHead(workspace: Workspace): Promise<void> {
    const { head } = await workspace.assessTidied();
    const { commits } = await world.watcher.view(repo.id);
    const hasChildren = Object.values(commits).some(({ parents }) => parents.includes(head.commit));
    if (!head.blank || hasChildren) await seal(jjIn(world.run, workspace.thread.workspace, "seal"));
  }

  const recordEdits = (options: RecordOptions = {}) =>
    writing(async (workspace): Promise<Recorded> => {
      let { head } = await workspace.record(options.onSnapshot);
      if (options.seal) {
        await sealHead(workspace);
        ({ head } = await workspace.assess());
      }
      return { head, tip: workTip(await world.watcher.view(repo.id), head) };
    });

  const reconcile = (options: ReconcileOptions) =>
    context.step(
      async () => {
        const { movable } = await backlog();
        return movable ? new Reconciliation(context, await open(), movable, options).run() : "nothing";
      },
      { urgent: true },
    );

  async function sync(byAgent: boolean, signal?: AbortSignal): Promise<SyncResult> {
    const thread = await context.thread();
    if (!isOpen(thread))
      throw new KikiError(
        "failed",
        `${thread.name} is closed`,
        `run \`kk reopen ${shellQuote(thread.name)}\``,
      );
    await db.retryIntent(threadId);
    const { incoming } = await (await open()).assess();
    const { merges } = memory;
    // Updating a stale workspace usually records its edits on the way, so that is not done twice.
    const updatesFirst = incoming.length > 0 && (await backlog()).movable !== null;
    const record = () =>
      recordEdits().catch((error) => (error instanceof Stopped ? null : Promise.reject(error)));
    if (!updatesFirst) await record();
    const { queued, notes } = await parts.agent.sync({ byAgent, ...(signal && { signal }) });
    if (updatesFirst && !queued && memory.merges === merges) await record();

    const summary = await world.projection.summary(thread);
    const outcomes = {
      conflicted: "conflicted",
      pending: queued ? "queued" : "waiting",
      "in sync": "in sync",
    } as const;
    const updated = notes.length > 0 && summary.cascade !== "conflicted" && !(await backlog()).stopped;
    return {
      outcome: updated ? "updated" : outcomes[summary.cascade],
      note: notes.join("\n\n") || null,
      thread: summary,
    };
  }

  const handlers: Handlers<Pick<typeof cascadeMethods, "thread.sync">> = {
    "thread.sync": ({ caller, signal }) => sync(caller.kind === "agent", signal),
  };

  return {
    backlog,
    reconcile,
    resolutionNote: ({ report }) => resolutionNoteOf(report),
    handlers,
    steps: {
      recordEdits,
      sealHead: () => writing(sealHead),
      sync: () => sync(false),
      ...cascadeRepairs(context, backlog, writing),
    },
    start: () => watchResolution(context, backlog, recordEdits),
  };
}
