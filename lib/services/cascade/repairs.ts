import { rmSync } from "node:fs";
import { join } from "node:path";
import { graft } from "../../adapters/jj/parking.ts";
import { byChange, setBookmark } from "../../adapters/jj/rewrites.ts";
import { readCommits, readEvolution } from "../../adapters/jj/view.ts";
import { chainOf } from "../../model/cascade/classify.ts";
import type { Backlog, Obstacle } from "../../model/cascade/intent.ts";
import { EMPTY_REPORT } from "../../model/cascade/note.ts";
import { type WayOut, waysOut } from "../../model/cascade/ways-out.ts";
import { KikiError } from "../../model/errors.ts";
import { revisionOf } from "../../model/repo-view.ts";
import { shellQuote } from "../../model/text.ts";
import type { ThreadContext } from "../controller-contract.ts";
import type { CascadeSteps } from "./contract.ts";
import { converge } from "./twins.ts";
import type { Workspace } from "./workspace.ts";

type Writing = (work: (workspace: Workspace) => Promise<unknown>) => Promise<unknown>;

/** The ways out of a stopped cascade. None moves a tracked file: that waits for the thread's next boundary. */
export function cascadeRepairs(
  context: ThreadContext,
  backlog: () => Promise<Backlog>,
  writing: Writing,
): Pick<CascadeSteps, "cascadeRepairs" | "applyCascadeRepair"> {
  const { world, repo, db, threadId } = context;

  async function moveWorkBack(workspace: Workspace): Promise<void> {
    const { jj, thread } = workspace;
    const { operation, head } = await workspace.assess();
    const [target = ""] = (await world.watcher.view(repo.id)).bookmarks.get(thread.bookmark) ?? [];
    const versions = await readEvolution(jj, operation, [target]);
    const [into] = versions;
    const work = versions.find(({ change }) => change === thread.checkpoint?.change);
    // Of an empty commit, only the bookmark has gone there.
    if (into && work) {
      await graft(jj, work.commit, `${work.commit}-`, byChange(into.change));
      await graft(jj, `${work.commit}-`, work.commit, byChange(head.change));
    }
    await setBookmark(jj, thread.bookmark, byChange(head.change));
    await db.patchThread(threadId, { checkpoint: revisionOf((await workspace.assess()).head) });
  }

  async function keepFiles(workspace: Workspace): Promise<void> {
    const { operation, disk, head, incoming } = await workspace.assess();
    // The newest commit under the disk's that the new head has too, in whatever version.
    const inHead = new Set(
      (
        await readEvolution(workspace.jj, operation, [
          `mutable() & ancestors(${head.commit}, 200)`,
          head.commit,
        ])
      ).map(({ commit }) => commit),
    );
    const below = await readCommits(workspace.jj, operation, `(${head.commit}..${disk.commit})-`);
    // Best is a version of the head itself, on top of which the disk's commits were made.
    const versions = await readEvolution(workspace.jj, operation, [
      `${head.commit}..${disk.commit}`,
      disk.commit,
    ]);
    const own = versions.filter(({ change }) => change === head.change);
    const base = [...own, ...below].find(({ commit }) => inHead.has(commit)) ?? below.at(-1);
    workspace.copyAside(incoming.map(({ path }) => path));
    await workspace.mergeEdits(disk.commit, base?.commit ?? disk.commit, false);
  }

  async function setAside(workspace: Workspace, { paths = [] }: Obstacle): Promise<void> {
    const folder = workspace.copyAside(paths);
    for (const path of paths) rmSync(join(workspace.thread.workspace, path), { force: true });
    const { stopped } = await backlog();
    const causes = [`Ignored or untracked files that were in the way are now in ${folder}`];
    if (stopped) await db.saveIntent({ ...stopped, report: { ...EMPTY_REPORT, causes } });
  }

  async function convergeChain(workspace: Workspace): Promise<void> {
    const { head } = await workspace.assess();
    const twins = chainOf(await world.watcher.view(repo.id), head).filter(({ divergent }) => divergent);
    await converge(
      world,
      repo,
      twins.map(({ change }) => change),
    );
  }

  async function followParent(): Promise<void> {
    const { follows } = await context.thread();
    if (!follows) return;
    const why = "This thread was moved onto its parent as that is now";
    await db.patchThread(threadId, {
      move: { onto: follows.base.commit, leaving: [follows.base.change], why, followsAfter: follows },
    });
  }

  const mends: Record<WayOut, (obstacle: Obstacle) => Promise<unknown>> = {
    "follow-parent": followParent,
    detach: () => db.patchThread(threadId, { follows: null, move: null }),
    converge: () => writing(convergeChain),
    "move-work-back": () => writing(moveWorkBack),
    "set-aside": (obstacle) => writing((workspace) => setAside(workspace, obstacle)),
    "keep-files": () => writing(keepFiles),
    retry: async () => {},
  };

  async function present() {
    await world.cascade.settle(repo.id);
    const [thread, { stopped }] = await Promise.all([context.thread(), backlog()]);
    const obstacle = stopped?.obstacle;
    return { thread, obstacle, plans: obstacle ? waysOut(obstacle, thread) : [] };
  }

  return {
    cascadeRepairs: async () => (await present()).plans,
    async applyCascadeRepair(name) {
      const { thread, obstacle, plans } = await present();
      if (!obstacle || !plans.some((plan) => plan.name === name)) {
        throw new KikiError(
          "failed",
          "that plan no longer fits",
          `run \`kk repair ${shellQuote(thread.name)}\``,
        );
      }
      await mends[name as WayOut](obstacle);
      await db.retryIntent(threadId);
      await world.cascade.settle(repo.id);
    },
  };
}
