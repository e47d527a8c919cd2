// Where a thread goes on when its workspace is made again.
import { byChange } from "../../adapters/jj/rewrites.ts";
import {
  byCommit,
  checkOutInPlace,
  checkOutOnTop,
  findCommits,
  registerWorkspace,
} from "../../adapters/jj/workspaces.ts";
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
import type { Scope } from "./scope.ts";

export interface Start {
  revset: string;
  /** Go on in that very commit, and not in a new one on top of it. */
  inPlace: boolean;
}

export interface ReopenPlan extends RepairPlan {
  start: Start;
  /** The thread begins anew, off its parent and its merged work. */
  leavesParent: boolean;
}

/** Edits may go on in a commit unless that would rewrite what is pushed, immutable or another workspace's. */
export async function startAt(scope: Scope, view: RepoView, revset: string, own?: string): Promise<Start> {
  const others = [...view.workspaces].flatMap(([name, head]) => (name === own ? [] : byCommit(head)));
  const fixed = ["immutable()", "::remote_bookmarks()", ...others].join(" | ");
  return {
    revset,
    inPlace: (await findCommits(scope.jj, view.operation, `${revset} ~ (${fixed})`)).length === 1,
  };
}

export async function checkOutAt(
  scope: Scope,
  { workspaceName }: Thread,
  directory: string,
  start: Start,
): Promise<void> {
  const workspace = await scope.unwatched(() => registerWorkspace(scope.jj, workspaceName, directory));
  await (start.inPlace ? checkOutInPlace : checkOutOnTop)(workspace, start.revset);
}

/** The checkpoint, found by its change id; or, when that will not do, the plans that say where else to start. */
export async function reopenChoices(scope: Scope, thread: Thread): Promise<Start | ReopenPlan[]> {
  const view = await scope.view();
  const revset = byChange(thread.checkpoint?.change ?? "z".repeat(32));
  const inView = commitsOfChange(view, thread.checkpoint?.change ?? "").filter(
    ({ commit, divergent }) => !divergent && commit !== ROOT_COMMIT,
  );
  const [versions, start] = await Promise.all([
    inView.length > 0 ? inView : findCommits(scope.jj, view.operation, `${revset} ~ root()`),
    startAt(scope, view, revset),
  ]);
  const isMerged = thread.merged || versions.some(({ commit }) => view.commits[commit]?.onTrunk);
  if (versions.length === 1 && !isMerged) return start;

  const state = versions.length === 0 ? "its checkpoint was abandoned" : "its checkpoint is divergent";
  const problem = isMerged ? "its work was merged" : state;
  const plan = (name: string, effect: string, commit: string, inPlace = false): ReopenPlan => ({
    name: `reopen-at-${name}`,
    problem,
    effect,
    destructive: false,
    start: { revset: byCommit(commit), inPlace },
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
