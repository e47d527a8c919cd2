// Where a thread goes on when its workspace is made again.
import { byChange } from "../../adapters/jj/rewrites.ts";
import { byCommit, findCommits, placeWorkspace, registerWorkspace } from "../../adapters/jj/workspaces.ts";
import type { RepairPlan } from "../../model/approval.ts";
import {
  commitsOfChange,
  headOf,
  type RepoView,
  ROOT_COMMIT,
  startingPoint,
  workTip,
} from "../../model/repo-view.ts";
import { shortId } from "../../model/text.ts";
import type { Thread } from "../../model/thread.ts";
import { bookmarkTargets } from "../../model/threads/faults.ts";
import { commitLine } from "../../model/threads/plans.ts";
import { together } from "../../model/together.ts";
import type { Scope } from "./scope.ts";

export interface Start {
  revset: string;
  /** Go on in that very commit, if it may be edited, and not in a new one on top of it. */
  inPlace: boolean;
}

export interface ReopenPlan extends RepairPlan {
  start: Start;
  /** The thread begins anew, off its parent and its merged work. */
  leavesParent: boolean;
}

/** Edits may go on in a commit unless that would rewrite what is pushed, immutable or another workspace's. */
async function isEditable(scope: Scope, view: RepoView, revset: string, own: string): Promise<boolean> {
  const others = [...view.workspaces].flatMap(([name, head]) => (name === own ? [] : byCommit(head)));
  const fixed = ["immutable()", "::remote_bookmarks()", ...others].join(" | ");
  return (await findCommits(scope.jj, view.operation, `${revset} ~ (${fixed})`)).length === 1;
}

/** Needs the lock. Gives the way to write the files, which does not. */
export async function registerAt(
  scope: Scope,
  { workspaceName }: Thread,
  directory: string,
  { revset, inPlace }: Start,
) {
  const view = await scope.view();
  return scope.unwatched(async () => {
    const [{ workspace, writeFiles }, editable] = await together([
      registerWorkspace(scope.jj, workspaceName, directory),
      inPlace ? isEditable(scope, view, revset, workspaceName) : Promise.resolve(false),
    ]);
    await placeWorkspace(workspace, revset, editable);
    return writeFiles;
  });
}

/** The checkpoint, found by its change id; or, when that will not do, the plans that say where else to start. */
export async function reopenChoices(scope: Scope, thread: Thread): Promise<Start | ReopenPlan[]> {
  const view = await scope.view();
  const revset = byChange(thread.checkpoint?.change ?? "z".repeat(32));
  const inView = commitsOfChange(view, thread.checkpoint?.change ?? "").filter(
    ({ commit, divergent }) => !divergent && commit !== ROOT_COMMIT,
  );
  const versions =
    inView.length > 0 ? inView : await findCommits(scope.jj, view.operation, `${revset} ~ root()`);
  const isMerged = thread.merged || versions.some(({ commit }) => view.commits[commit]?.onTrunk);
  if (versions.length === 1 && !isMerged) return { revset, inPlace: true };

  const state = versions.length === 0 ? "its checkpoint was abandoned" : "its checkpoint is divergent";
  const problem = isMerged ? "its work was merged" : state;
  const plan = (name: string, effect: string, commit: string): ReopenPlan => ({
    name: `reopen-at-${name}`,
    problem,
    effect,
    destructive: false,
    start: { revset: byCommit(commit), inPlace: false },
    leavesParent: name === "trunk",
  });
  const parent = thread.follows && (await scope.context.db.findThread(thread.follows.parentId));
  const parentHead = parent && !isMerged ? headOf(view, parent.workspaceName) : undefined;
  const [marked, twin] = bookmarkTargets(view, thread.bookmark);
  const isNews = marked && !twin && !versions.some(({ commit }) => commit === marked.commit);
  return [
    plan("trunk", "Starts a new commit on the trunk's tip.", startingPoint(view)),
    ...versions.map((each) =>
      plan(
        versions.length > 1 ? shortId(each.commit) : "checkpoint",
        `Goes on from ${commitLine(each)}.`,
        each.commit,
      ),
    ),
    ...(isNews ? [plan("bookmark", `Goes on from ${commitLine(marked)}.`, marked.commit)] : []),
    ...(parentHead
      ? [
          plan(
            "parent",
            `Starts a new commit on the work of ${parent?.name}.`,
            workTip(view, parentHead).commit,
          ),
        ]
      : []),
  ];
}
