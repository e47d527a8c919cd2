import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { isAtOperation, lockedSinceMs } from "../../adapters/jj/repo-files.ts";
import { type Assessment, chainOf, classify } from "../../model/cascade/classify.ts";
import { backlogOf, type Intent } from "../../model/cascade/intent.ts";
import { observe } from "../../model/cascade/observation.ts";
import type { Repo } from "../../model/repo.ts";
import { type Commit, headOf, type RepoView } from "../../model/repo-view.ts";
import { singleFlight } from "../../model/single-flight.ts";
import { isOpen, type Thread, takesCascades } from "../../model/thread.ts";
import { eachRepo } from "../each-repo.ts";
import type { Sighting } from "../watcher.ts";
import { withLock } from "../with-lock.ts";
import type { World } from "../world.ts";
import type { CascadeApi } from "./contract.ts";
import { diskReader } from "./disks.ts";
import { displacedEdits } from "./displaced.ts";
import { convergeRaced } from "./twins.ts";

/** A jj that has recorded an operation writes its workspace's state just after; until then that looks stale. */
const CHECKOUT_WAIT = { stepMs: 10, limitMs: 1000 };
const MAX_REREADS = 4;
const BURST_MS = 150;

function repoClassifier(world: World, repo: Repo) {
  const db = world.repoDb(repo.id);
  const readDisks = diskReader(world, repo);
  const noticeDisplaced = displacedEdits(world, repo);
  let sighting: Sighting | undefined;
  let converging = false;
  let isDue = false;
  const askedAbout = new Set<string>();
  /** The store announces a write before it answers the writer, so what is kept here is never behind. */
  let storedIntents: Promise<Intent[]> | undefined;
  const forgetIntents = () => {
    storedIntents = undefined;
  };

  async function assessAll(seen: Sighting, threads: Thread[]): Promise<Map<Thread, Assessment>> {
    const { view, raced } = seen;
    const heads = new Map<Thread, Commit>();
    for (const thread of threads.filter(isOpen)) {
      // Its first checkout may be under way, and nobody should wait for that.
      if (thread.lifecycle !== "Creating") askedAbout.delete(thread.id);
      else if (!askedAbout.has(thread.id)) continue;
      const head = headOf(view, thread.workspaceName);
      if (head) heads.set(thread, head);
    }
    const disks = await readDisks(heads, seen);
    const assessed = new Map<Thread, Assessment>();
    for (const [thread, head] of heads) {
      const found = disks.get(thread.id);
      if (!found) continue;
      const { checkout, revision: disk, incoming, plainAt } = found;
      const chain = chainOf(view, head);
      const need = classify({ view, thread, threads, head, disk, stale: incoming.length > 0, raced });
      const descends = plainAt !== null && chain.some(({ change }) => change === disk.change);
      assessed.set(thread, {
        operation: view.operation,
        head,
        need,
        checkout,
        disk,
        incoming,
        descends,
        chain: chain.map(({ commit }) => commit),
      });
    }
    return assessed;
  }

  /** A view and the workspaces' own states, as they stood at one moment. */
  async function steadyPicture() {
    const startedAt = Date.now();
    for (let rereads = 0; ; ) {
      storedIntents ??= db.openIntents();
      const intents = await storedIntents.catch((error) => {
        forgetIntents();
        throw error;
      });
      const threads = await db.threads();
      const seen =
        sighting && isAtOperation(repo.root, sighting.view.operation)
          ? sighting
          : await world.watcher.sighting(repo.id);
      sighting = seen;
      const assessed = await assessAll(seen, threads);
      const byKiki = (thread: Thread) =>
        intents.some(({ threadId, state }) => threadId === thread.id && state === "Reconciling");
      const stale = [...assessed].flatMap(([thread, { incoming }]) =>
        incoming.length && !byKiki(thread) ? thread : [],
      );
      const midCheckout = stale.some(
        ({ workspace }) => Date.now() - lockedSinceMs(workspace) < CHECKOUT_WAIT.limitMs,
      );
      const overtaken =
        stale.length > 0 && !isAtOperation(repo.root, seen.view.operation) && ++rereads <= MAX_REREADS;
      if (midCheckout && Date.now() - startedAt < CHECKOUT_WAIT.limitMs) await sleep(CHECKOUT_WAIT.stepMs);
      else if (!overtaken) return { seen, assessed, intents };
    }
  }

  async function record(assessed: Map<Thread, Assessment>, intents: Intent[]): Promise<void> {
    const backlog = (threadId?: string) =>
      backlogOf(intents.filter((intent) => intent.threadId === threadId));
    const observations = [];
    const resolved: string[] = [];
    for (const [thread, assessment] of assessed) {
      if (!takesCascades(thread)) continue;
      const { movable, stopped, conflict } = backlog(thread.id);
      const seen = movable ?? stopped;
      if (conflict && !assessment.head.conflict && assessment.incoming.length === 0)
        resolved.push(conflict.id);
      // A parent in mid-update may leave its followers behind, and then tells them where to go.
      const parentIsMoving = backlog(thread.follows?.parentId).movable?.state === "Reconciling";
      if (parentIsMoving && assessment.need.kind === "TopologyDiverged") continue;
      const next = observe(seen, assessment, {
        id: randomUUID(),
        threadId: thread.id,
        createdAt: new Date().toISOString(),
      });
      if (!next) continue;
      observations.push({ seen, next });
      if (next.state === "TopologyDiverged" && seen?.obstacle?.reason !== next.obstacle?.reason) {
        const title = `${thread.name} cannot follow: ${next.obstacle?.message}`;
        world.emit("notification", {
          kind: "topology_diverged",
          repoId: repo.id,
          threadId: thread.id,
          title,
          body: "Run kk repair.",
        });
      }
    }
    if (resolved.length) await db.resolveConflicts(resolved);
    if (observations.length) await db.observeIntents(observations);
  }

  /** Not awaited: whoever asked for the settling may hold the lock. */
  function convergeSoon(): void {
    if (converging) return;
    converging = true;
    withLock(world, repo.id, "write", async () => {
      const twins = [...(await settle()).assessed.values()].flatMap(({ need }) =>
        need.kind === "Untidy" ? need.twins : [],
      );
      if (twins.length) await convergeRaced(world, repo, twins);
    })
      .catch((error) => world.log("converging twins", error))
      .finally(() => {
        converging = false;
      });
  }

  const settle: () => Promise<{ view: RepoView; assessed: Map<Thread, Assessment> }> = singleFlight(
    async () => {
      const { seen, assessed, intents } = await steadyPicture();
      await record(assessed, intents);
      await noticeDisplaced(seen.beforeUndo, assessed, intents).catch((error) =>
        world.log("looking for undone edits", error),
      );
      if ([...assessed.values()].some(({ need }) => need.kind === "Untidy" && need.twins.length))
        convergeSoon();
      return { view: seen.view, assessed };
    },
  );

  function changed(): void {
    sighting = undefined;
    // The repo's summary shows why, if it cannot be read.
    settle().catch(() => {});
  }

  async function assess(threadId: string): Promise<Assessment | null> {
    askedAbout.add(threadId);
    return [...(await settle()).assessed].find(([{ id }]) => id === threadId)?.[1] ?? null;
  }

  /** A saga changes its thread several times in a row, and whoever cannot wait asks for a settling. */
  function threadChanged(): void {
    sighting = undefined;
    if (isDue) return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      changed();
    }, BURST_MS).unref();
  }

  changed();
  return { threadChanged, settle, assess, changed, forgetIntents };
}

/** Classifies every thread at each new view, and records the intents that follow. */
export function classifier(world: World): CascadeApi {
  const repos = eachRepo(world, (repo) => ({ ...repoClassifier(world, repo), stop() {} }));
  for (const event of ["intents.changed", "thread.changed"] as const)
    world.on(event, ({ repoId }) => repos.known(repoId)?.forgetIntents());
  world.on("view.changed", ({ repoId }) => repos.known(repoId)?.changed());
  world.on("thread.changed", ({ repoId }) => repos.known(repoId)?.threadChanged());
  return {
    settle: async (repoId) => (await (await repos.of(repoId)).settle()).view,
    assess: async (repoId, threadId) => (await repos.of(repoId)).assess(threadId),
  };
}
