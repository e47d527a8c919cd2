// Notices, from events alone, a thread that no longer agrees with the disk, jj or tmux. The thread's controller
// then looks for itself, between its own steps, and records what it finds.
import { watch } from "node:fs";
import { basename, dirname } from "node:path";
import { hasLivePane, watchPanes } from "../../adapters/tmux/index.ts";
import { directoryInspector } from "../../adapters/workspace/inspect.ts";
import { isLive, type Thread } from "../../model/thread.ts";
import { agreesWith, diagnose } from "../../model/threads/faults.ts";
import type { World } from "../world.ts";
import { pipesOf } from "./paths.ts";

/** Lets a burst of operations end first. */
const SETTLE_MS = 400;
const SAFETY_MS = 5 * 60_000;

function watchEntry(path: string, onChange: () => void): () => void {
  try {
    const watcher = watch(dirname(path), { persistent: false }, (_, name) => {
      if (name === basename(path) || name === basename(dirname(path))) onChange();
    });
    watcher.on("error", onChange);
    return () => watcher.close();
  } catch {
    // The folder is gone, which the audit reports, or no watch is left, which the slow timer covers.
    return () => {};
  }
}

/** Runs in the projection actor from the daemon's start. */
export function watchProjections(world: World): void {
  const watched = new Map<string, { repoId: string; signature: string; stop(): void }>();
  const due = new Set<string>();

  const check = (thread: Thread) =>
    world
      .controller(thread)
      .checkProjections()
      .catch((error) => world.log(`checking ${thread.name}`, error));

  /** True if the thread's panes were not being watched until now. */
  function follow(thread: Thread): boolean {
    const { id, repoId, workspace, session } = thread;
    const signature = JSON.stringify([workspace, session.serverPid, session.id, thread.faults]);
    if (watched.get(id)?.signature === signature) return false;
    watched.get(id)?.stop();
    const stops = [
      watchPanes(pipesOf(world.home, thread), () => check(thread)),
      ...[workspace, `${workspace}/.jj`].map((path) => watchEntry(path, () => schedule(repoId))),
    ];
    watched.set(id, { repoId, signature, stop: () => stops.map((stop) => stop()) });
    return true;
  }

  async function audit(repoId: string, thorough: boolean): Promise<void> {
    const threads = (await world.repoDb(repoId).threads()).filter(isLive);
    for (const [id, entry] of watched) {
      if (entry.repoId !== repoId || threads.some((thread) => thread.id === id)) continue;
      entry.stop();
      watched.delete(id);
    }
    if (threads.length === 0) return;
    const [{ root }, view] = await Promise.all([world.repo(repoId), world.watcher.view(repoId)]);
    const inspect = directoryInspector(root);
    for (const thread of threads) {
      const looksAtPanes = follow(thread) || thorough;
      const pipes = pipesOf(world.home, thread);
      const hasSession = looksAtPanes ? hasLivePane(pipes) : !thread.faults.includes("SessionMissing");
      // A pane that died before it was watched sends no event.
      const lostAgent = looksAtPanes && hasSession && !hasLivePane(pipes, ["agent"]);
      const facts = { view, hasSession, inode: null, directory: inspect(thread) };
      if (lostAgent || !agreesWith(thread, diagnose(thread, facts))) void check(thread);
    }
  }

  function schedule(repoId: string, thorough = false): void {
    if (due.has(repoId)) return;
    due.add(repoId);
    setTimeout(() => {
      due.delete(repoId);
      audit(repoId, thorough).catch((error) => world.log("auditing projections", error));
    }, SETTLE_MS);
  }

  const auditAll = () =>
    world.userDb.repos().then(
      (repos) => repos.map(({ id }) => schedule(id, true)),
      (error) => world.log("auditing projections", error),
    );

  world.on("view.changed", ({ repoId }) => schedule(repoId));
  world.on("thread.changed", ({ repoId }) => schedule(repoId));
  setInterval(auditAll, SAFETY_MS).unref();
  void auditAll();
}
