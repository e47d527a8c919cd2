import { crashPoint } from "../adapters/crash-point.ts";
import { pushAsOf } from "../adapters/jj/remote.ts";
import type { Outgoing } from "../model/publish/plan.ts";
import { isOpen, type PullRequest } from "../model/publish/pull-request.ts";
import { staleStackComments } from "../model/publish/stack-comment.ts";
import { ForgeError, type Survey } from "../ports/forge.ts";
import { endRemoteUpdates } from "../services/publish/planning.ts";
import { alignLeases, type Prepared, planChanged, prepare } from "../services/publish/prepare.ts";
import type { Route, Site } from "../services/publish/site.ts";
import type { Saga } from "./runner.ts";

export interface PublishState {
  route: Route;
  outgoing: Outgoing[];
  prepared: Prepared | null;
}

/** `survey` is what GitHub said during this run. After a crash there is none, so the next step looks again. */
export type PublishContext = Site & { survey?: Survey | undefined };

type Step = (context: PublishContext, state: PublishState) => Promise<void>;

const OWN_HEADS_KEPT = 8;
// Few, since GitHub gives a request ten seconds.
const OPENED_AT_ONCE = 4;

const toPush = ({ outgoing }: PublishState) => outgoing.filter(({ push }) => push !== "none");
const headOf = ({ prepared }: PublishState, { threadId }: Outgoing) =>
  prepared?.heads[threadId]?.commit ?? "";

async function look(context: PublishContext, { route, outgoing }: PublishState): Promise<Survey> {
  if (context.survey) return context.survey;
  const stored = (await context.db.publications()).flatMap(({ pull }) =>
    pull && isOpen(pull) ? [pull.id] : [],
  );
  const ids = new Set([...stored, ...outgoing.flatMap(({ pull }) => pull?.id ?? [])]);
  const branches = new Set(
    outgoing.flatMap(({ branch, base, restoreBase }) => [branch, base, restoreBase?.branch ?? base]),
  );
  context.survey = await context.forge.survey(route.source, [...branches], [...ids]);
  return context.survey;
}

const check: Step = async (context, state) => {
  const { branches, pulls } = await look(context, state);
  for (const { name, branch, lease, pull, reopen } of state.outgoing) {
    if ((branches.get(branch)?.head ?? null) !== lease) throw planChanged(`someone else changed ${branch}`);
    const now = pull && pulls.get(pull.id);
    if (pull && !(now && (isOpen(now) || (reopen && now.state === "closed")))) {
      throw planChanged(`the pull request of ${name} was ${now?.state ?? "deleted"}`);
    }
  }
};

/** Before the push: GitHub does not reopen a pull request whose branch was force-pushed while it was closed. */
const reopen: Step = async (context, state) => {
  const { forge } = context;
  const { target } = state.route;
  for (const { threadId, pull: planned, restoreBase } of state.outgoing.filter((entry) => entry.reopen)) {
    const { pulls, branches } = await look(context, state);
    const pull = pulls.get(planned?.id ?? "");
    if (pull?.state !== "closed") continue;
    if (restoreBase && !branches.has(restoreBase.branch)) {
      await context.db.patchPublication(threadId, { restoredBase: restoreBase });
      await forge.createBranch(target, restoreBase.branch, restoreBase.commit);
      branches.set(restoreBase.branch, { head: restoreBase.commit, pulls: [] });
      crashPoint("publish:base-restored");
    }
    await forge.reopen(target.host, pull.id);
    Object.assign(pull, { state: pull.draft ? "draft" : "ready", baseExists: true });
  }
};

/** A base that this very plan pushes is not there, or not as planned, until after the push. */
const retarget =
  (moment: "before the push" | "after the push"): Step =>
  async (context, state) => {
    const pushed = toPush(state).map(({ branch }) => branch);
    for (const { pull: planned, base } of state.outgoing.filter(({ retargetFrom }) => retargetFrom)) {
      const pull = (await look(context, state)).pulls.get(planned?.id ?? "");
      if (!pull || pull.base === base || (moment === "before the push" && pushed.includes(base))) continue;
      await context.forge.edit(state.route.target.host, pull.id, { base });
      pull.base = base;
    }
  };

/** Pushing again is harmless: git takes a branch that is already where it should be as done. */
const push: Step = async (context, state) => {
  const { db, jj, env } = context;
  const { route, prepared } = state;
  const entries = toPush(state);
  if (!prepared || entries.length === 0) return;
  const record = (entry: Outgoing) =>
    db.patchPublication(entry.threadId, {
      pushed: {
        branch: entry.branch,
        commit: headOf(state, entry),
        changeId: prepared.heads[entry.threadId]?.change ?? "",
      },
    });
  for (const entry of entries) {
    const { ownHeads } = await db.publication(entry.threadId);
    await db.patchPublication(entry.threadId, {
      ownHeads: [...ownHeads, headOf(state, entry)].slice(-OWN_HEADS_KEPT),
    });
  }
  try {
    await pushAsOf(
      jj,
      prepared.operation,
      { name: route.pushRemote, env },
      entries.map(({ branch }) => branch),
    );
  } catch (error) {
    // A push of several branches is not atomic, and one whose answer was lost may have gone through.
    context.survey = undefined;
    const survey = await look(context, state).catch(() => null);
    const arrived = entries.filter(
      (entry) => survey?.branches.get(entry.branch)?.head === headOf(state, entry),
    );
    for (const entry of arrived) await record(entry);
    if (arrived.length < entries.length) throw error;
  }
  crashPoint("publish:pushed");
  for (const entry of entries) await record(entry);
};

/** The one that an earlier try or request opened, if it did. */
function findOpened({ branches }: Survey, state: PublishState, entry: Outgoing) {
  return branches
    .get(entry.branch)
    ?.pulls.filter(
      ({ repositoryId, number }) => repositoryId === state.route.target.id && number > (entry.replaces ?? 0),
    )
    .findLast((pull) => isOpen(pull) || pull.head === headOf(state, entry));
}

/** The next few are opened in the same request, and noted in the survey for their own turn. */
async function openPull(context: PublishContext, state: PublishState, entry: Outgoing): Promise<PullRequest> {
  const { route, outgoing } = state;
  const survey = await look(context, state);
  const earlier = findOpened(survey, state, entry);
  if (earlier) return earlier;
  const batch = outgoing
    .slice(outgoing.indexOf(entry))
    .filter((each) => !each.pull && !findOpened(survey, state, each))
    .slice(0, OPENED_AT_ONCE);
  try {
    const opened = await context.forge.create(
      route.target.host,
      batch.map(({ branch, base, draft, title, text }) => ({
        ...route,
        branch,
        base,
        draft,
        title,
        body: text?.body ?? "",
      })),
    );
    for (const [i, pull] of opened.entries())
      survey.branches.set(batch[i]?.branch ?? "", {
        head: pull.head,
        pulls: [{ ...pull, repositoryId: route.target.id }],
      });
    return opened[0] as PullRequest;
  } catch (error) {
    if (!(error instanceof ForgeError) || error.fault === "rate-limited") throw error;
    context.survey = undefined;
    const now = await look(context, state).catch(() => null);
    const opened = now && findOpened(now, state, entry);
    if (opened) return opened;
    throw error;
  }
}

async function updatePull(
  { forge }: PublishContext,
  state: PublishState,
  entry: Outgoing,
  pull: PullRequest,
) {
  const { host } = state.route.target;
  if (entry.text) await forge.edit(host, pull.id, entry.text);
  if (entry.markReady && pull.draft) await forge.markReady(host, pull.id);
  const head = headOf(state, entry);
  return {
    ...pull,
    title: entry.text?.title ?? pull.title,
    ...(entry.markReady && { draft: false, state: "ready" as const }),
    ...(head !== pull.head && { head, ci: "none" as const }),
  };
}

const pullRequests: Step = async (context, state) => {
  const { db } = context;
  const { target, baseRemote, trunk } = state.route;
  for (const entry of state.outgoing) {
    const existing = entry.pull && (await look(context, state)).pulls.get(entry.pull.id);
    const pull = existing
      ? await updatePull(context, state, entry, existing)
      : await openPull(context, state, entry);
    crashPoint("publish:pull-request-opened");
    context.survey?.pulls.set(pull.id, pull);
    const before = await db.publication(entry.threadId);
    const formerBase = await db.findThread(before.stackedOn ?? "");
    const change = state.prepared?.heads[entry.threadId]?.change ?? "";
    await db.patchPublication(entry.threadId, {
      pull,
      pushed: { branch: entry.branch, commit: headOf(state, entry), changeId: change },
      pollFailure: null,
      destination: { host: target.host, remote: baseRemote, trunk },
      stackedOn: entry.stackedOn ?? (formerBase?.merged ? formerBase.id : null),
      ...(entry.text && { unsentText: null }),
    });
  }
};

/** Also those that an earlier publish put back, and then failed. */
const removeRestoredBases: Step = async ({ forge, db }, { route }) => {
  const publications = await db.publications();
  const stillUsed = publications.flatMap(({ pull }) => (pull && isOpen(pull) ? [pull.base] : []));
  for (const { threadId, restoredBase } of publications) {
    if (!restoredBase || stillUsed.includes(restoredBase.branch)) continue;
    await forge.deleteBranch(route.target, restoredBase.branch, restoredBase.commit);
    await db.patchPublication(threadId, { restoredBase: null });
  }
};

const comment: Step = async (context, state) => {
  const { pulls } = await look(context, state);
  const publications = (await context.db.publications()).map((each) => ({
    ...each,
    pull: pulls.get(each.pull?.id ?? "") ?? each.pull,
  }));
  const threadIds = state.outgoing.map(({ threadId }) => threadId);
  await context.forge.comment(state.route.target.host, staleStackComments(publications, threadIds));
};

/** Nothing is undone: what was pushed stays, and running the command again does the rest. */
const steps: Saga<PublishContext, PublishState>["steps"] = [
  { name: "check", progress: "asking GitHub", run: check },
  { name: "align", commits: true, run: (context, state) => alignLeases(context, state.route, toPush(state)) },
  {
    name: "tidy",
    progress: "tidying commits",
    run: async (context, { route, outgoing }) => ({ prepared: await prepare(context, route, outgoing) }),
  },
  { name: "reopen", run: reopen },
  { name: "retarget", run: retarget("before the push") },
  { name: "push", progress: "pushing", run: push },
  { name: "restack", run: retarget("after the push") },
  { name: "pull-requests", progress: "updating pull requests", run: pullRequests },
  { name: "remove-base", run: removeRestoredBases },
  { name: "comment", progress: "listing the stack", run: comment },
  {
    name: "end",
    run: (context, { outgoing }) =>
      endRemoteUpdates(
        context,
        outgoing.map(({ threadId }) => threadId),
      ),
  },
];

export const publishSaga: Saga<PublishContext, PublishState> = { name: "publish", steps };
export const remoteUpdateSaga: Saga<PublishContext, PublishState> = { name: "remote-update", steps };
