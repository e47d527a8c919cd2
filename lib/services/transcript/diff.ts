import type { transcriptMethods } from "../../../wire/methods/transcript.ts";
import { gitDiff } from "../../adapters/jj/history.ts";
import { jjIn } from "../../adapters/jj/runner.ts";
import { ancestors, headOf, type RepoView } from "../../model/repo-view.ts";
import { isOpen, type Thread, takesCascades } from "../../model/thread.ts";
import type { Call } from "../handler.ts";

const MAX_DIFF_LENGTH = 16 << 20;

function tipOf(view: RepoView, thread: Thread): string | undefined {
  const head = isOpen(thread) ? headOf(view, thread.workspaceName)?.commit : undefined;
  return head ?? view.bookmarks.get(thread.bookmark)?.[0];
}

/** The commit on which the thread's own work stands. */
function baseOf(view: RepoView, thread: Thread, tip: string, parent: Thread | null): string {
  const parentTip = parent && tipOf(view, parent);
  const inherited = ancestors(view, ...(parentTip ? [parentTip] : []));
  let id = tip;
  for (let commit = view.commits[id]; commit?.parents[0]; commit = view.commits[id]) {
    if (commit.onTrunk || inherited.has(id) || commit.change === thread.follows?.base.change) break;
    id = commit.parents[0];
  }
  return id;
}

export async function threadDiff({
  world,
  repo,
  thread,
  args,
}: Call<(typeof transcriptMethods)["thread.diff"]>) {
  if (args.record && takesCascades(thread)) await world.controller(thread).recordEdits();
  const view = await world.watcher.view(repo.id);
  const tip = tipOf(view, thread);
  if (!tip) return { diff: "", cut: false, head: "" };
  const parent = thread.follows && (await world.repoDb(repo.id).findThread(thread.follows.parentId));
  const jj = jjIn(world.run, repo.root, "diff");
  const diff = await gitDiff(jj, view.operation, baseOf(view, thread, tip, parent), tip);
  return { diff: diff.slice(0, MAX_DIFF_LENGTH), cut: diff.length > MAX_DIFF_LENGTH, head: tip };
}
