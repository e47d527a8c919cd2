import {
  allVisible,
  anyOf,
  bookmarkRev,
  forgetFetched,
  insertBetween,
  readOutgoing,
  remoteBranchRev,
  remoteTrunkRev,
  renewChangeIds,
} from "../adapters/jj/outgoing.ts";
import { fetchBranches, trackBranch } from "../adapters/jj/remote.ts";
import { byChange, rebase, setBookmark } from "../adapters/jj/rewrites.ts";
import { quoted } from "../adapters/jj/runner.ts";
import { byCommit, findCommits } from "../adapters/jj/workspaces.ts";
import type { Incoming } from "../model/publish/plan.ts";
import { headOfThread } from "../services/publish/head.ts";
import { planChanged } from "../services/publish/prepare.ts";
import type { Route, Site } from "../services/publish/site.ts";
import { withLock } from "../services/with-lock.ts";
import type { Saga } from "./runner.ts";

export interface TakeInState {
  route: Route;
  incoming: Incoming[];
}

/** Joins someone else's commits to a thread. The cascade then brings its files up to date, as after any rewrite. */
async function takeIn(site: Site, route: Route, entry: Incoming): Promise<void> {
  const { world, repo, db, jj, env } = site;
  const { threadId, branch, remoteHead } = entry;
  if ((await db.publication(threadId)).pushed?.commit === remoteHead) return;
  const thread = await db.thread(threadId);
  const head = byChange(headOfThread(await world.watcher.view(repo.id), thread).change);
  await fetchBranches(jj, { name: route.pushRemote, env }, [branch, route.trunk]);

  await withLock(world, repo.id, "write", async () => {
    const find = async (revset: string) =>
      (await findCommits(jj, await site.operation(), revset)).map(({ commit }) => commit);
    const has = async (revset: string) => (await find(revset)).length > 0;
    const [theirs, pushed, bookmark] = [byCommit(remoteHead), byCommit(entry.pushed), bookmarkRev(branch)];
    const [fetched] = await find(remoteBranchRev(route.pushRemote, branch));
    await trackBranch(jj, route.pushRemote, branch);
    // Until the end, the fetched old versions are twins of the thread's own commits.
    const own = (change: string) => `coalesce(${change} ~ ::${byCommit(fetched ?? remoteHead)}, ${change})`;
    const [ownHead, tip] = [own(head), own(byChange(entry.tipChange))];

    if (fetched !== remoteHead) {
      await setBookmark(jj, branch, tip);
      if (fetched) await forgetFetched(jj, fetched);
      throw planChanged(`someone changed ${branch} again`);
    }
    if (await has(`${pushed} & ::${theirs} & ::${ownHead}`)) {
      // Their commits stay as they are, and the thread's newer work goes on top.
      const newer = `roots(${theirs}..${ownHead}) ~ ${theirs}::`;
      if (await has(newer)) await rebase(jj, newer, [theirs]);
      await setBookmark(jj, branch, theirs);
    } else {
      if (await allVisible(jj, await site.operation(), [remoteHead])) {
        const after = anyOf((await find(tip)).map(byCommit));
        const foreign = `(${anyOf([pushed, after, remoteTrunkRev(route.trunk), `remote_bookmarks(exact:${quoted(entry.base)})`])}..${bookmark})`;
        // The bookmark follows their commits through both rewrites.
        await setBookmark(jj, branch, theirs);
        if (await has(`${foreign} & divergent()`)) await renewChangeIds(jj, `${foreign} & divergent()`);
        // GitHub's "Update branch" is a merge of the trunk, which jj would otherwise drop as it moves a root.
        const mergedIn = `parents(roots(${foreign}) & merges()) & ::${remoteTrunkRev(route.trunk)} ~ ::${after}`;
        const parents = [...(await find(after)), ...(await find(mergedIn))];
        await insertBetween(jj, foreign, parents, await find(`children(${after}) ~ ${foreign}`));
      }
      await forgetFetched(jj, remoteHead);
    }
    const [taken] = await readOutgoing(jj, await site.operation(), bookmark);
    if (!taken) return;
    await db.patchThread(threadId, { checkpoint: { commit: taken.id, change: taken.changeId } });
    await db.patchPublication(threadId, { pushed: { branch, commit: remoteHead, changeId: taken.changeId } });
  });
}

export const takeInSaga: Saga<Site, TakeInState> = {
  name: "take-in",
  steps: [
    {
      name: "take-in",
      progress: "taking their commits in",
      commits: true,
      async run(site, { route, incoming }) {
        for (const entry of incoming) await takeIn(site, route, entry);
        await site.world.cascade.settle(site.repo.id);
      },
    },
  ],
};
