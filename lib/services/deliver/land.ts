import type { deliverMethods } from "../../../wire/methods/deliver.ts";
import { advanceBookmark, bookmarkTip, type Site } from "../../adapters/jj/bookmark-move.ts";
import { repoJj } from "../../adapters/jj/repo-files.ts";
import { byChange, describe } from "../../adapters/jj/rewrites.ts";
import { diffTree } from "../../adapters/jj/trees.ts";
import { type Landing, planLanding, stackOf } from "../../model/deliver/landing.ts";
import { KikiError } from "../../model/errors.ts";
import { commitsOfChange, revisionOf } from "../../model/repo-view.ts";
import { takesCascades } from "../../model/thread.ts";
import { resumeSaga, runSaga, type Saga } from "../../sagas/runner.ts";
import { planned } from "../handler.ts";
import { withLock } from "../with-lock.ts";
import type { World } from "../world.ts";

interface Context {
  world: World;
  repoId: string;
}

async function siteOf({ world, repoId }: Context): Promise<Site> {
  const repo = await world.repo(repoId);
  return { jj: repoJj(world, repo, "land"), root: repo.root };
}

const outrun = (what: string) =>
  new KikiError(
    "failed",
    `${what} changed after the plan was made, so nothing landed`,
    "run `kk land` again",
  );

const landSaga: Saga<Context, Landing> = {
  name: "land",
  steps: [
    {
      name: "describe",
      async run(context, { undescribed, tip }) {
        const { world, repoId } = context;
        const { jj } = await siteOf(context);
        return withLock(world, repoId, "write", async () => {
          // After a crash the planned commit may be described already, so it is known by its files.
          const present = async () => {
            const view = await world.watcher.view(repoId);
            const [found, twin] = commitsOfChange(view, tip.change);
            const differs = async (commit: string) =>
              commit !== tip.commit && (await diffTree(jj, view.operation, tip.commit, commit)).length > 0;
            if (!found || twin || (await differs(found.commit))) throw outrun("the thread's work");
            return { view, found };
          };
          const { view } = await present();
          for (const { change, message } of undescribed) {
            if (!commitsOfChange(view, change)[0]?.subject) await describe(jj, byChange(change), message);
          }
          return { tip: revisionOf((await present()).found) };
        });
      },
    },
    {
      name: "move",
      progress: "moving the trunk",
      async run(context, { trunk, from, tip }) {
        const { world, repoId } = context;
        const site = await siteOf(context);
        const move = async () => {
          if (!(await world.watcher.view(repoId)).commits[tip.commit]) throw outrun("the thread's work");
          // After a crash the trunk may be there already, in git or in jj.
          const now = (await bookmarkTip(site, trunk)) === tip.commit ? tip.commit : from;
          if (!(await advanceBookmark(site, trunk, now, tip.commit))) throw outrun(trunk);
        };
        await withLock(world, repoId, "merge", () => withLock(world, repoId, "write", move));
      },
    },
    {
      name: "follow",
      commits: true,
      async run({ world, repoId }, { threads, tip }) {
        for (const { id, changes } of threads) {
          await world.repoDb(repoId).recordMerge({ threadId: id, commit: tip.commit, changes, leftOver: [] });
        }
      },
    },
  ],
};

const hostOf = (world: World, repoId: string) => ({ world, repoId, context: { world, repoId } });

export const resumeLandings = (world: World, repoId: string) => resumeSaga(hostOf(world, repoId), landSaga);

export const land = planned<(typeof deliverMethods)["thread.land"], Landing>({
  async plan({ world, repo, thread }) {
    const stack = stackOf(thread, await world.repoDb(repo.id).threads());
    // Sealed, since the trunk must not rest on a head that the next edit rewrites.
    for (const each of stack.filter(takesCascades)) await world.controller(each).recordEdits({ seal: true });
    const site = await siteOf({ world, repoId: repo.id });
    const { trunk } = await world.watcher.view(repo.id);
    const from = trunk && (await withLock(world, repo.id, "write", () => bookmarkTip(site, trunk.name)));
    return planLanding(await world.cascade.settle(repo.id), repo, stack, from);
  },
  journaled: true,
  async run({ world, repo, thread, approvalId, progress }, landing) {
    const start = { state: landing as Landing, threadId: thread.id, approvalId };
    const { trunk, tip, commits, threads } = await runSaga(
      { ...hostOf(world, repo.id), progress },
      landSaga,
      start,
    );
    return { trunk, commit: tip.commit, commits, threads: threads.map(({ name }) => name) };
  },
});
