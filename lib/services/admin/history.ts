import { existsSync } from "node:fs";
import type { AdminMethods, ThreadStatus } from "../../../wire/methods/admin.ts";
import { diffText, revisionsIn, statusText } from "../../adapters/jj/log.ts";
import { jjIn } from "../../adapters/jj/runner.ts";
import { commitsOfThread } from "../../model/own-commits.ts";
import { headOf } from "../../model/repo-view.ts";
import { type Thread, takesCascades } from "../../model/thread.ts";
import type { LogRevision } from "../../view/log.ts";
import type { Call } from "../handler.ts";

const hasWorkspace = (thread: Thread) => takesCascades(thread) && existsSync(`${thread.workspace}/.jj`);

export async function logStack({ world, repo, thread }: Call<AdminMethods["log.stack"]>) {
  const [view, threads] = await Promise.all([world.cascade.settle(repo.id), world.repoDb(repo.id).threads()]);
  const stack: Record<string, LogRevision[]> = {};
  const parentOf = (child: Thread) => threads.find(({ id }) => id === child.follows?.parentId) ?? null;
  for (let at = thread; at && !stack[at.id]; at = parentOf(at)) {
    const head = headOf(view, at.workspaceName);
    stack[at.id] = commitsOfThread(view, at, threads).map((commit) => ({
      changeId: commit.change,
      commitId: commit.commit,
      description: commit.subject,
      empty: commit.blank,
      conflict: commit.conflict,
      head: commit === head,
    }));
  }
  return stack;
}

export async function logRevset({ world, repo, thread, args }: Call<AdminMethods["log.revset"]>) {
  const { operation } = await world.watcher.view(repo.id);
  const directory = thread && hasWorkspace(thread) ? thread.workspace : repo.root;
  return revisionsIn(jjIn(world.run, directory, "read"), operation, args.revset);
}

/** Only a diff records the thread's edits: a snapshot is a write, and could race with the agent's own jj. */
export async function threadStatus({
  world,
  repo,
  thread,
  args,
}: Call<AdminMethods["thread.status"]>): Promise<ThreadStatus> {
  const key = { repoId: repo.id, id: thread.id };
  if (args.diff && hasWorkspace(thread)) await world.controller(key).recordEdits();
  const summary = await world.projection.summary(key);
  if (!args.jj && !args.diff) return { thread: summary, status: null, diff: null };

  const view = await world.watcher.view(repo.id);
  const isLive = hasWorkspace(thread) && view.workspaces.has(thread.workspaceName);
  const jj = jjIn(world.run, isLive ? thread.workspace : repo.root, "read");
  const status = args.jj && isLive ? await statusText(jj, view.operation) : null;
  if (!args.diff) return { thread: summary, status, diff: null };

  const own = commitsOfThread(view, thread, await world.repoDb(repo.id).threads());
  return { thread: summary, status, diff: await diffText(jj, view.operation, own, args.diff) };
}
