// The plans for close and destroy. Making one records the thread's edits, and changes nothing else.
import { byCommit, findCommits } from "../../adapters/jj/workspaces.ts";
import { inspectDirectory } from "../../adapters/workspace/inspect.ts";
import { freePath } from "../../adapters/workspace/move.ts";
import type { Plan } from "../../model/approval.ts";
import { errorData, KikiError } from "../../model/errors.ts";
import { commitsAbove } from "../../model/own-commits.ts";
import { type Commit, commitsOfChange, headOf, type RepoView, revisionOf } from "../../model/repo-view.ts";
import { counted, firstLine, shellQuote } from "../../model/text.ts";
import { isOpen, type Thread } from "../../model/thread.ts";
import {
  commitLine,
  directoryLines,
  keptRevisionLines,
  surroundingLines,
} from "../../model/threads/plans.ts";
import type { Survey } from "../../model/threads/survey.ts";
import type { ClosePlan, Teardown } from "./contract.ts";
import { hasRepo, survey } from "./directory.ts";
import { recoveryOf } from "./paths.ts";
import type { Scope } from "./scope.ts";

const NOTHING: Survey = {
  sorting: {
    fingerprints: { doomed: "", all: "" },
    newestChangeMs: 0,
    kept: [],
    disposable: [],
    precious: [],
  },
  kept: [],
  deleted: [],
  unreadable: [],
  stillSinceMs: 0,
};

async function decide(
  scope: Scope,
  thread: Thread,
): Promise<Survey & { directory: Teardown["directory"]; why: string }> {
  const unsorted = (directory: "move" | "leave", why: string) => ({ ...NOTHING, directory, why });
  const { db, repo } = scope.context;
  const { found, recordedAt } = inspectDirectory(repo.root, thread);
  if (!isOpen(thread) || (await db.workspaceRecord(thread.id)).undone)
    return unsorted("leave", "it is no longer the thread's");
  if (!found) return unsorted("leave", "it is already gone");
  const isForeign =
    found.ofAnotherRepo ||
    found.path !== thread.workspace ||
    ![null, thread.workspaceName].includes(found.name);
  if (isForeign || recordedAt) return unsorted("leave", "it is not the thread's workspace");
  if (!hasRepo(scope)) return unsorted("move", "its repo is gone");
  const isKnown = found.name !== null && (await scope.view()).workspaces.has(thread.workspaceName);
  if (!isKnown) return unsorted("move", "jj no longer knows it");
  try {
    return { ...(await survey(scope)), directory: "sort", why: "" };
  } catch (error) {
    if (!(error instanceof KikiError)) throw error;
    return unsorted("move", `its edits could not be recorded (${firstLine(errorData(error).message)})`);
  }
}

/** A closed thread's head is its checkpoint, wherever jj has taken that since. */
export function presentHead(view: RepoView, thread: Thread): Commit | undefined {
  return (
    (isOpen(thread) ? headOf(view, thread.workspaceName) : undefined) ??
    commitsOfChange(view, thread.checkpoint?.change ?? "")[0]
  );
}

async function planDirectory(scope: Scope, thread: Thread) {
  const { db, world } = scope.context;
  const record = await db.workspaceRecord(thread.id);
  const fate = await decide(scope, thread);
  const recovery = record.recovery ?? freePath(recoveryOf(world.home, thread));
  const view = hasRepo(scope) ? await scope.view() : null;
  const head = view && presentHead(view, thread);
  const teardown: Teardown = {
    ...fate.sorting,
    head: head ? revisionOf(head) : null,
    directory: fate.directory,
    recovery,
  };
  return {
    teardown,
    lines: isOpen(thread) && !record.undone ? directoryLines(thread, { ...fate, recovery }) : [],
    own: view && head ? commitsAbove(view, head.commit, [record.base, thread.follows?.base]) : [],
    view,
  };
}

export async function followersOf({ context }: Scope): Promise<Thread[]> {
  return (await context.db.claimants()).filter(({ follows }) => follows?.parentId === context.threadId);
}

export async function planClose(scope: Scope): Promise<ClosePlan> {
  const { db, repo } = scope.context;
  const thread = await scope.context.thread();
  const name = shellQuote(thread.name);
  if (!isOpen(thread))
    throw new KikiError(
      "failed",
      `${thread.name} is already closed`,
      `run \`kk reopen ${name}\` to bring it back`,
    );
  if (thread.lifecycle === "CreateFailed" || thread.lifecycle === "DestroyFailed") {
    throw new KikiError(
      "failed",
      `${thread.name} is ${thread.lifecycle}, so there is nothing to archive`,
      `run \`kk repair ${name}\``,
    );
  }
  const { teardown, lines, own } = await planDirectory(scope, thread);
  const { pull } = await db.publication(thread.id);
  return {
    title: `Close ${repo.name}/${thread.name}?`,
    lines: [
      ...lines,
      ...keptRevisionLines(own, ` under the bookmark ${thread.bookmark}`),
      ...surroundingLines((await followersOf(scope)).filter(isOpen), pull),
    ],
    data: teardown,
  };
}

export interface Destruction {
  teardown: Teardown;
  keepLog: boolean;
  abandoned: string[];
}

async function abandonable(
  scope: Scope,
  thread: Thread,
  own: Commit[],
  view: RepoView | null,
): Promise<Commit[]> {
  const refuse = (why: string) =>
    new KikiError(
      "refused",
      `the revisions of ${thread.name} cannot be abandoned: ${why}`,
      "destroy it without --abandon-revisions, and use `jj abandon`",
    );
  if (!view || own.length === 0) return [];
  const isChain = own.every(
    ({ parents, divergent }, at) =>
      !divergent && parents.length === 1 && (own[at + 1]?.commit ?? parents[0]) === parents[0],
  );
  if (!isChain) throw refuse("they are not one straight chain");
  const chain = `(${own.map(({ commit }) => byCommit(commit)).join("|")})`;
  const [blocker] = await findCommits(
    scope.jj,
    view.operation,
    `(${chain}:: ~ ${chain}) | (${chain} & immutable())`,
  );
  const ids = own.map(({ commit }) => commit);
  if (blocker)
    throw refuse(
      `${commitLine(blocker)} is ${ids.includes(blocker.commit) ? "immutable" : "on top of them"}`,
    );
  const user = [...view.workspaces].find(
    ([name, head]) => name !== thread.workspaceName && ids.includes(head),
  );
  if (user) throw refuse(`the workspace ${user[0]} is on one of them`);
  const mark = [...view.bookmarks].find(
    ([name, targets]) => name !== thread.bookmark && targets.some((id) => ids.includes(id)),
  );
  if (mark) throw refuse(`the bookmark ${mark[0]} is on one of them`);
  return own;
}

export async function planDestroy(
  scope: Scope,
  options: { keepLog: boolean; abandonRevisions: boolean },
): Promise<Plan<Destruction>> {
  const thread = await scope.context.thread();
  const [follower] = await followersOf(scope);
  if (follower) {
    const first = isOpen(follower) ? "detach" : "destroy";
    throw new KikiError(
      "refused",
      `${follower.name} follows ${thread.name}`,
      `run \`kk thread ${first} ${shellQuote(follower.name)}\` first`,
    );
  }
  const { teardown, lines, own, view } = await planDirectory(scope, thread);
  const isGone = thread.lifecycle === "Destroyed";
  const abandoned = options.abandonRevisions && !isGone ? await abandonable(scope, thread, own, view) : [];
  const revisions =
    abandoned.length > 0
      ? [
          `Abandons ${counted(abandoned.length, "revision")}, and the work in them:`,
          ...abandoned.map((commit) => `  ${commitLine(commit)}`),
        ]
      : keptRevisionLines(own, ", with no bookmark");
  const { pull } = await scope.context.db.publication(thread.id);
  return {
    title: `Destroy ${scope.context.repo.name}/${thread.name}${abandoned.length > 0 ? ", and abandon its revisions" : ""}?`,
    lines: [
      ...lines,
      ...(isGone
        ? []
        : [
            `Deletes kiki's record of it, and the local bookmark ${thread.bookmark}. It cannot be reopened.`,
            ...revisions,
          ]),
      options.keepLog ? "Keeps its transcript." : "Deletes its transcript.",
      ...(pull ? surroundingLines([], pull) : []),
    ],
    data: { teardown, keepLog: options.keepLog, abandoned: abandoned.map(({ commit }) => commit) },
  };
}
