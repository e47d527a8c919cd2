import { crashPoint } from "../../adapters/crash-point.ts";
import { advanceBookmark, bookmarkTip, exportToGit } from "../../adapters/jj/bookmark-move.ts";
import { gitDirectory } from "../../adapters/jj/repo-files.ts";
import { readCommits } from "../../adapters/jj/view.ts";
import { gitRef } from "../../adapters/workspace/git-files.ts";
import { commitMessage, gateReport, type Job, passed } from "../../model/deliver/delivery.ts";
import type { BriefEvent } from "../../model/deliver/fleet.ts";
import { scopeSetback } from "../../model/deliver/scope.ts";
import { KikiError } from "../../model/errors.ts";
import { ancestors, type Commit, headOf, revisionOf } from "../../model/repo-view.ts";
import type { Thread } from "../../model/thread.ts";
import { LOCK_BUSY, tryWithLock, withLock } from "../with-lock.ts";
import { checkOut, gateIn, removeGateWorkspace } from "./gate-workspace.ts";
import type { DeliveryRun } from "./run.ts";

/** How long the merge lock is held for an agent that someone has set to work again. */
const BOUNDARY_WAIT_MS = 20_000;

export const UNRESOLVED =
  "some files hold conflict markers, from rebasing your work onto what has shipped meanwhile. `jj status` lists them. Edit each so that it keeps what both sides meant.";

export async function targetTip(run: DeliveryRun): Promise<Commit> {
  const { world, repo, delivery } = run;
  const view = await world.watcher.view(repo.id);
  const inJj = view.bookmarks.get(delivery.target)?.join() ?? "";
  // While git and jj agree there is nothing to import, so no process runs and no lock is waited for.
  const tip =
    inJj === gitRef(gitDirectory(repo.root), `refs/heads/${delivery.target}`)
      ? view.commits[inJj]
      : await withLock(world, repo.id, "write", async () => {
          const commit = await bookmarkTip(run, delivery.target);
          return (await world.watcher.view(repo.id)).commits[commit ?? ""];
        });
  if (tip) return tip;
  throw new KikiError(
    "failed",
    `the target ${delivery.target} is gone`,
    "put it back with `jj bookmark set`",
  );
}

async function isAmong(run: DeliveryRun, commit: string, revset: string): Promise<boolean> {
  const { operation } = await run.world.watcher.view(run.repo.id);
  return (await readCommits(run.jj, operation, `${commit} & ${revset}`)).length > 0;
}

/** Asks the cascade for the move. False if the agent reached no boundary in time; the move stays asked for. */
async function moveOnto(run: DeliveryRun, job: Job, thread: Thread, onto: string, signal: AbortSignal) {
  const leaving = job.progress.base ? [job.progress.base.change] : [];
  const why = `The delivery's target, ${run.delivery.target}, has moved on`;
  await run.db.patchThread(thread.id, { move: { onto, leaving, why, followsAfter: null } });
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<null>((resolve) => {
    timer = setTimeout(resolve, BOUNDARY_WAIT_MS, null);
  });
  const synced = await Promise.race([run.world.controller(thread).sync(), late]).finally(() =>
    clearTimeout(timer),
  );
  signal.throwIfAborted();
  if (!(await run.openThread(job)).move) return true;
  if (!synced) return false;
  const cause = synced.thread.waits[0]?.text ?? "the cascade stopped";
  throw new KikiError(
    "failed",
    `${thread.name} could not be rebased: ${cause}`,
    `run \`kk repair ${thread.name}\``,
  );
}

async function seal(run: DeliveryRun, job: Job, tip: Commit): Promise<Commit | null> {
  const { base, litter } = job.progress;
  return run.world.controller(await run.openThread(job)).sealBrief({
    below: [tip.commit, ...(base ? [base.commit] : [])],
    message: commitMessage(job.brief, run.delivery),
    litter: litter?.paths ?? [],
  });
}

/** The brief as one commit on the tip, or the reason that it cannot be. */
async function candidate(
  run: DeliveryRun,
  job: Job,
  tip: Commit,
  signal: AbortSignal,
): Promise<Commit | BriefEvent> {
  const thread = await run.openThread(job);
  const sealed = await seal(run, job, tip);
  if (!sealed) return { type: "sent-back", setback: "nothing was changed." };
  if (sealed.parents[0] === tip.commit)
    return sealed.conflict ? { type: "sent-back", setback: UNRESOLVED } : sealed;

  if (!(await moveOnto(run, job, thread, tip.commit, signal))) return { type: "busy" };
  await run.note(job, { base: revisionOf(tip) });
  const view = await run.world.watcher.view(run.repo.id);
  const chain = [...ancestors(view, headOf(view, thread.workspaceName)?.commit ?? "")].map(
    (id) => view.commits[id],
  );
  const moved = chain.find((commit) => commit?.change === sealed.change);
  if (moved?.parents[0] !== tip.commit) return { type: "busy" };
  return moved.conflict ? { type: "conflicted", setback: UNRESOLVED } : moved;
}

/** One try, under the merge lock. A try that the target or the thread has outrun leaves the brief to queue again. */
async function tryToLand(run: DeliveryRun, job: Job, signal: AbortSignal): Promise<BriefEvent> {
  const { world, repo, jj, delivery } = run;
  const { brief, progress } = job;
  signal.throwIfAborted();
  const tip = await targetTip(run);
  if (progress.landing && (await isAmong(run, progress.landing, `::${tip.commit}`))) {
    await withLock(world, repo.id, "write", () => exportToGit(jj));
    return { type: "shipped", commit: progress.landing, at: Date.now() };
  }
  const made = await candidate(run, job, tip, signal);
  if ("type" in made) return made;
  const { commit } = made;
  crashPoint("merge:rebased");

  const strayed = scopeSetback(brief.scope, await run.changedPaths(tip.commit, commit));
  if (strayed) return { type: "sent-back", setback: strayed };
  if (brief.gate !== null) {
    const gate = await gateIn(
      run,
      await checkOut(run, commit, signal),
      brief.gate,
      "on the rebased commit",
      signal,
    );
    await run.db.saveGateRun(delivery.id, brief.id, gate);
    if (!passed(gate)) {
      // The agent's next attempt rewrites the commit under it.
      await removeGateWorkspace(run);
      return {
        type: "sent-back",
        setback: `in a clean checkout, on top of all that has shipped, ${gateReport(gate)}`,
      };
    }
  }
  await run.note(job, { landing: commit });
  crashPoint("merge:gated");

  const landed = await withLock(world, repo.id, "write", async () => {
    signal.throwIfAborted();
    const { workspaceName } = await run.openThread(job);
    const view = await world.watcher.view(repo.id);
    // Were the commit rewritten since its gate, pointing at it would bring it back as a twin.
    if (!ancestors(view, headOf(view, workspaceName)?.commit ?? "").has(commit)) return false;
    return advanceBookmark(run, delivery.target, tip.commit, commit);
  });
  crashPoint("merge:moved");
  return landed ? { type: "shipped", commit, at: Date.now() } : { type: "passed" };
}

export async function merge(run: DeliveryRun, job: Job, signal: AbortSignal): Promise<BriefEvent> {
  // Never wait for the environment while holding the lock.
  await run.environment(signal);
  const { world, repo } = run;
  const land = () => tryToLand(run, job, signal);
  const atOnce = await tryWithLock(world, { repoId: repo.id, kind: "merge", waitMs: 0 }, land);
  if (atOnce !== LOCK_BUSY) return atOnce;
  // While another brief has the lock, so that its own turn is shorter.
  if (!job.progress.landing) await seal(run, job, await targetTip(run));
  return withLock(world, repo.id, "merge", land);
}
