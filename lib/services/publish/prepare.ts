import {
  anyOf,
  asUser,
  attribute,
  bookmarkRev,
  dissolve,
  forgetFetched,
  readCommitter,
  readOutgoing,
  remoteBranchRev,
  sameTrees,
  setAside,
  signUnpushed,
} from "../../adapters/jj/outgoing.ts";
import { fetchBranches, trackBranch, trackedBranches } from "../../adapters/jj/remote.ts";
import { byChange, describe, setBookmark } from "../../adapters/jj/rewrites.ts";
import type { Jj } from "../../adapters/jj/runner.ts";
import { byCommit, findCommits } from "../../adapters/jj/workspaces.ts";
import { KikiError } from "../../model/errors.ts";
import type { Outgoing } from "../../model/publish/plan.ts";
import { type OutgoingCommit, type PlannedCommit, survives } from "../../model/publish/tidy.ts";
import type { Revision } from "../../model/repo-view.ts";
import { withLock } from "../with-lock.ts";
import type { Route, Site } from "./site.ts";

/** An operation at which each bookmark is on its approved work, and jj's lease is the plan's. */
export interface Prepared {
  operation: string;
  /** By thread. */
  heads: Record<string, Revision>;
}

export const planChanged = (what: string) =>
  new KikiError(
    "refused",
    `${what} after the plan was made, so nothing was pushed`,
    "run `kk publish` again",
  );

const tipOf = ({ commits }: Outgoing) => commits.at(-1) as PlannedCommit;

/** jj takes its lease from its own record of the branch, which a push by plain git or a deletion leaves behind. */
export async function alignLeases(site: Site, route: Route, pushing: readonly Outgoing[]): Promise<void> {
  const { world, repo, jj, env } = site;
  const tracked = await trackedBranches(jj, await site.operation(), route.pushRemote);
  for (const entry of pushing.filter(({ branch, lease }) => (tracked.get(branch) ?? null) !== lease)) {
    await fetchBranches(jj, { name: route.pushRemote, env }, [entry.branch]);
    await withLock(world, repo.id, "write", async () => {
      const fetched = await findCommits(
        jj,
        await site.operation(),
        remoteBranchRev(route.pushRemote, entry.branch),
      );
      if (fetched.length > 0) await trackBranch(jj, route.pushRemote, entry.branch);
      await setBookmark(jj, entry.branch, byCommit(tipOf(entry).id));
      for (const { commit } of fetched) await forgetFetched(jj, commit);
    });
  }
}

/** Tidies and sets the bookmarks. Commits are found by change id, so it can be run again from any point. */
export function prepare(site: Site, route: Route, outgoing: readonly Outgoing[]): Promise<Prepared> {
  const { world, repo, db } = site;
  const planned = outgoing.flatMap(({ commits }) => commits);
  const pushing = outgoing.filter(({ push }) => push !== "none");
  const tips = anyOf(outgoing.map((entry) => byChange(tipOf(entry).changeId)));
  const ids = new Set(planned.map(({ id }) => id));
  const bases = anyOf(
    [...new Set(planned.flatMap(({ parents }) => parents.filter((id) => !ids.has(id))))].map(byCommit),
  );
  const readStack = (operation: string) => readOutgoing(site.jj, operation, `${bases}..${tips}`);

  return withLock(world, repo.id, "write", async () => {
    const start = await site.operation();
    const [before, committer] = await Promise.all([
      readStack(start),
      readCommitter(site.jj, start, site.env),
    ]);
    await refuseOtherWork(site, planned, before);
    const jj = committer.isKnown ? asUser(site.jj, committer.env) : site.jj;
    await tidy(jj, planned, before);
    if (committer.signsOnPush) await signUnpushed(jj, tips);

    const { bookmarks, commits: inView } = await world.watcher.view(repo.id);
    for (const entry of pushing) {
      const [at, ...others] = bookmarks.get(entry.branch) ?? [];
      const { changeId } = tipOf(entry);
      if (others.length > 0 || inView[at ?? ""]?.change !== changeId)
        await setBookmark(jj, entry.branch, byChange(changeId));
    }

    // The push reads this very operation, so what is checked here is what goes out.
    const operation = await site.operation();
    const commits = operation === start ? before : await readStack(operation);
    await refuseOtherWork(site, planned.filter(survives), commits);
    const heads: Prepared["heads"] = {};
    for (const entry of outgoing) {
      const change = tipOf(entry).changeId;
      heads[entry.threadId] = {
        change,
        commit: commits.find(({ changeId }) => changeId === change)?.id ?? "",
      };
    }
    for (const { threadId } of pushing) await db.patchThread(threadId, { checkpoint: heads[threadId] });
    const astray = pushing.map(({ threadId, branch }) => {
      const [bookmark, head] = [bookmarkRev(branch), byCommit(heads[threadId]?.commit ?? "")];
      return `(${bookmark} ~ ${head}) | (${head} ~ ${bookmark})`;
    });
    const [tracked, misplaced] = await Promise.all([
      trackedBranches(jj, operation, route.pushRemote),
      findCommits(jj, operation, anyOf(astray)),
    ]);
    if (misplaced.length > 0) throw planChanged("a bookmark was moved");
    const moved = pushing.find(({ branch, lease }) => (tracked.get(branch) ?? null) !== lease);
    if (moved) throw planChanged(`someone else changed ${moved.branch}`);
    return { operation, heads };
  });
}

async function tidy(jj: Jj, planned: PlannedCommit[], present: OutgoingCommit[]) {
  const ofChange = new Map(present.map((commit) => [commit.changeId, commit]));
  const todo = planned.flatMap(({ changeId, tidying }) => {
    const commit = ofChange.get(changeId);
    return commit ? [{ ...commit, tidying }] : [];
  });
  const revset = (commits: OutgoingCommit[]) => anyOf(commits.map(({ changeId }) => byChange(changeId)));

  const descriptions = new Map<string, OutgoingCommit[]>();
  for (const commit of todo) {
    if (commit.tidying.kind !== "describe" || commit.tidying.description === commit.description.trim())
      continue;
    descriptions.set(commit.tidying.description, [
      ...(descriptions.get(commit.tidying.description) ?? []),
      commit,
    ]);
  }
  for (const [description, commits] of descriptions) await describe(jj, revset(commits), description);

  const dropped = todo.filter((commit) => !survives(commit));
  for (const commit of dropped.filter(({ checkedOut }) => checkedOut)) await setAside(jj, revset([commit]));
  const dissolved = dropped.filter(({ checkedOut }) => !checkedOut);
  if (dissolved.length > 0) await dissolve(jj, revset(dissolved));

  const nameless = todo.filter((commit) => survives(commit) && !commit.attributed);
  if (nameless.length > 0) await attribute(jj, revset(nameless));
}

/** Throws unless these are the approved commits, each with the approved files and text. */
async function refuseOtherWork(site: Site, approved: PlannedCommit[], present: OutgoingCommit[]) {
  const ofChange = new Map(approved.map((commit) => [commit.changeId, commit]));
  const pairs: [string, string][] = [];
  const fits = present.every(({ id, changeId, description, divergent }) => {
    const planned = ofChange.get(changeId);
    if (!planned || divergent) return false;
    if (survives(planned)) pairs.push([planned.id, id]);
    const texts = [
      planned.description.trim(),
      planned.tidying.kind === "describe" && planned.tidying.description,
    ];
    return texts.includes(description.trim());
  });
  const whole = pairs.length === approved.filter(survives).length;
  if (!fits || !whole || !(await sameTrees(site.jj, pairs))) throw planChanged("the commits were changed");
}
