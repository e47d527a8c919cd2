import type { cascadeMethods } from "../../../wire/methods/cascade.ts";
import { fetchBranches, remoteUrls } from "../../adapters/jj/remote.ts";
import { repoJj } from "../../adapters/jj/repo-files.ts";
import { loadConfig } from "../../config/load.ts";
import { backlogOf } from "../../model/cascade/intent.ts";
import { quote } from "../../model/cascade/note.ts";
import { KikiError } from "../../model/errors.ts";
import { commitsBetween, headOf, revisionOf } from "../../model/repo-view.ts";
import { findThread } from "../../model/target.ts";
import { shellQuote } from "../../model/text.ts";
import { isOpen, type Thread } from "../../model/thread.ts";
import { type Handlers, planned } from "../handler.ts";

type Methods = Omit<typeof cascadeMethods, "thread.sync">;

/** The thread, then its parent, and so on, along edges that pass the test. */
function lineage(thread: Thread, threads: Thread[], along: (thread: Thread) => Thread["follows"]): Thread[] {
  const found = new Set([thread]);
  for (const each of found) {
    const parent = threads.find(({ id }) => id === along(each)?.parentId);
    if (parent) found.add(parent);
  }
  return [...found];
}

function requireOpen(thread: Thread): void {
  if (!isOpen(thread))
    throw new KikiError("failed", `${thread.name} is closed`, `run \`kk reopen ${shellQuote(thread.name)}\``);
}

export const cascadeHandlers: Handlers<Methods> = {
  async "thread.syncTrunk"({ world, repo, thread, env, progress }) {
    requireOpen(thread);
    const db = world.repoDb(repo.id);
    const jj = repoJj(world, repo, "fetch");
    const remote = loadConfig({ home: world.home, repo, env }).config.repo.remote ?? "origin";
    if ((await remoteUrls(jj, (await world.watcher.view(repo.id)).operation)).has(remote)) {
      progress(`fetching from ${remote}`);
      await fetchBranches(jj, { name: remote, env, cwd: repo.root });
    }
    const view = await world.cascade.settle(repo.id);
    if (!view.trunk)
      throw new KikiError("failed", "this repo has no trunk", "run `kk config set repo.trunk <bookmark>`");

    const stack = lineage(thread, await db.threads(), ({ follows }) =>
      follows?.state === "live" ? follows : null,
    ).reverse();
    const [root = thread] = stack;
    const head = headOf(view, root.workspaceName);
    if (!root.move && head && commitsBetween(view, [head.commit], view.trunk.tip).length > 0) {
      const why = `This thread was moved onto the tip of the trunk, ${quote(view.trunk.name)}`;
      await db.patchThread(root.id, {
        move: { onto: view.trunk.tip, leaving: [], why, followsAfter: root.follows },
      });
    }
    for (const each of stack.slice(0, -1)) {
      progress(`updating ${each.name}`);
      await world.controller(each).sync();
    }
    progress(`updating ${thread.name}`);
    return world.controller(thread).sync();
  },

  "thread.detach": planned<Methods["thread.detach"], null>({
    async plan({ world, repo, thread }) {
      await world.cascade.settle(repo.id);
      const { movable, stopped } = backlogOf(await world.repoDb(repo.id).openIntents(thread.id));
      const pending = movable ?? stopped;
      if (!pending || !thread.follows) return null;
      const lines = [
        pending.stale
          ? "An update from its parent is pending. jj has already put that work under its commits, so its files still get it."
          : "An update from its parent is pending, and is discarded.",
        "Later changes to the parent no longer reach it.",
      ];
      return { title: `Detach ${repo.name}/${thread.name}?`, lines, data: null };
    },
    async run({ world, repo, thread }) {
      const db = world.repoDb(repo.id);
      if (!thread.follows)
        throw new KikiError("failed", `${thread.name} follows no thread`, "run `kk log` to see the stack");
      // The edge goes last, so that running the command again finishes an interrupted one.
      const parent = await db.findThread(thread.follows.parentId);
      if (parent && isOpen(parent)) await world.controller(parent).sealHead();
      await db.patchThread(thread.id, { follows: null, move: null });
      return world.projection.summary(thread);
    },
  }),

  async "thread.follow"({ world, repo, thread, args }) {
    const db = world.repoDb(repo.id);
    const threads = await db.threads();
    const parent = findThread({ repos: [repo], threads }, args.parent, repo);
    requireOpen(thread);
    requireOpen(parent);
    const above = lineage(parent, threads, ({ move, follows }) => move?.followsAfter ?? follows);
    if (above.some(({ id }) => id === thread.id)) {
      const cycle = [thread, ...above.slice(0, above.findIndex(({ id }) => id === thread.id) + 1)].map(
        ({ name }) => name,
      );
      throw new KikiError(
        "failed",
        `that would make a cycle: ${cycle.join(" → ")}`,
        "run `kk thread detach` on one of them first",
      );
    }
    const { tip } = await world.controller(parent).recordEdits();
    const view = await world.watcher.view(repo.id);
    const head = headOf(view, thread.workspaceName);
    if (head && commitsBetween(view, [tip.commit], head.commit).length === 0) {
      throw new KikiError(
        "failed",
        `${parent.name} is built on ${thread.name}'s head`,
        `follow a thread that is not above ${thread.name}`,
      );
    }
    await db.patchThread(thread.id, {
      move: {
        onto: tip.commit,
        leaving: thread.follows ? [thread.follows.base.change] : [],
        why: `This thread now follows ${quote(parent.name)}, and its own commits were moved there`,
        followsAfter: { parentId: parent.id, state: "live", base: revisionOf(tip) },
      },
    });
    return world.projection.summary(thread);
  },
};
