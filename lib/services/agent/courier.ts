import { isAtRest, isQuiet, progressOf } from "../../model/agent/boundaries.ts";
import { needsWake } from "../../model/agent/replies.ts";
import { messageLetter } from "../../model/agent/tracking.ts";
import type { RepairPlan } from "../../model/approval.ts";
import { KikiError } from "../../model/errors.ts";
import { MAIN } from "../../model/hook-events.ts";
import type { Desk } from "./desk.ts";
import type { Launcher } from "./launch.ts";
import type { Run } from "./run.ts";

const MISSES_BEFORE_RESTART = 3;
const MAX_RESTARTS = 2;
const WAKE_RETRY_MS = 4000;

/** Sees letters through: stores how far each has got, and wakes, starts or restarts the agent for them. */
export class Courier {
  /** The agent has to be started, and no `kk` call has supplied an environment since the daemon did. */
  lacksEnvironment = false;
  private wokeAtMs: number | null = null;

  constructor(
    private readonly desk: Desk,
    private readonly launcher: Launcher,
  ) {}

  async storeProgress(): Promise<void> {
    const { desk } = this;
    const { db, threadId } = desk.context;
    if (!desk.run) return;
    const { tracking } = desk.run;
    const at = (progress: string) =>
      desk.backlog.owed.filter(({ id }) => progressOf(tracking, id) === progress);
    const delivered = at("delivered").flatMap(({ id, state }) => (state === "Materialized" ? id : []));
    const acknowledged = at("acknowledged").map(({ id }) => id);
    const arrived = desk.messages.flatMap(({ id }) =>
      progressOf(tracking, messageLetter(id)) === "acknowledged" ? id : [],
    );
    if (delivered.length > 0) await db.advanceIntents(delivered, "Delivered");
    if (acknowledged.length > 0) await db.advanceIntents(acknowledged, "Acknowledged");
    if (arrived.length > 0) await db.closeMessages(threadId, arrived);
    if (delivered.length + acknowledged.length + arrived.length > 0) await desk.reload();
    const { restarts, undeliverable } = desk.record;
    const allArrived = desk.backlog.owed.length + desk.messages.length === 0;
    if (allArrived && (restarts > 0 || undeliverable))
      await desk.patch({ restarts: 0, undeliverable: false });
  }

  /** Keeps track of whether the agent stopped on the open conflict, and tells it once that is resolved. */
  async followConflict(): Promise<void> {
    const { desk } = this;
    const { db, parts, threadId } = desk.context;
    const { run, backlog, record } = desk;
    const atRest = !run || isAtRest(run.tracking);
    if (backlog.conflict) {
      const intent = backlog.conflict;
      const knows =
        run !== null && !backlog.owed.some(({ id, state }) => id === intent.id && state === "Materialized");
      const held = record.conflict?.stopped || !atRest || (knows && run.running && record.conflict === null);
      // The turn's own snapshot may yet show that the agent resolved it.
      const gaveUp = knows && atRest && run.tracking.turnsEnded === record.turnsEndedInRun;
      const stopped = desk.occupant === "hooks" && Boolean(desk.paused ? held : gaveUp);
      if (record.conflict?.intent.id !== intent.id || record.conflict.stopped !== stopped) {
        await desk.patch({ conflict: { intent, stopped } });
      }
    } else if (record.conflict) {
      const { intent, stopped } = record.conflict;
      // A note that has yet to be read still says to resolve the conflict.
      const unread = backlog.owed.some(({ id, state }) => id === intent.id && state === "Materialized");
      if (stopped || (unread && desk.occupant !== "person")) {
        const wakes = stopped && run?.running === true;
        const text = parts.cascade.resolutionNote(intent);
        await db.queueMessage(threadId, { id: `resolved-${intent.id}`, text, from: "kiki", wakes });
      }
      await desk.patch({ conflict: null });
      await desk.reload();
    }
  }

  /** The message for which the harness has to be started. */
  get startsFor(): string | null {
    const { messages, record, run, inService } = this.desk;
    const newest = messages.findLast(({ wakes }) => wakes)?.id ?? null;
    return inService && !run?.running && newest !== record.startedFor ? newest : null;
  }

  async deliver(): Promise<void> {
    const { desk } = this;
    const { run, record } = desk;
    this.lacksEnvironment = false;
    if (!desk.inService || desk.launches > 0 || record.undeliverable) return;
    const startedFor = this.startsFor;
    if (startedFor) return this.relaunch("messages", { startedFor });
    if (!run?.live || !run.running) return;
    const failing = run.tracking.misses >= MISSES_BEFORE_RESTART && run.tracking.agents[MAIN].owed.length > 0;
    if (!failing) return this.wake(run);
    if (!isQuiet(run.tracking)) return;
    if (record.restarts < MAX_RESTARTS) return this.relaunch("everything", { restarts: record.restarts + 1 });
    await desk.patch({ undeliverable: true });
  }

  repairs(): RepairPlan[] {
    if (!this.desk.record.undeliverable) return [];
    const problem = `A note did not reach the agent, even after ${MAX_RESTARTS} restarts.`;
    return [
      {
        name: "retry-delivery",
        problem,
        effect: "Restarts the agent with the note as its first input.",
        destructive: false,
      },
      {
        name: "discard-delivery",
        problem,
        effect: "Drops the note and any waiting message. The agent is not told which files moved.",
        destructive: true,
      },
    ];
  }

  async repair(name: string): Promise<void> {
    const { desk } = this;
    const { db, threadId } = desk.context;
    if (!this.repairs().some((plan) => plan.name === name)) {
      throw new KikiError("refused", `${name} does not fit this thread any more`, "run `kk repair`");
    }
    if (name === "retry-delivery") return this.relaunch("everything", { restarts: 1, undeliverable: false });
    await db.advanceIntents(
      desk.backlog.owed.map(({ id }) => id),
      "Acknowledged",
    );
    await db.closeMessages(
      threadId,
      desk.messages.map(({ id }) => id),
    );
    await desk.reload();
  }

  /** The attempt is stored first, so that no crash can make it repeat without bound. */
  private async relaunch(
    carries: "messages" | "everything",
    attempt: Parameters<Desk["patch"]>[0],
  ): Promise<void> {
    const { desk } = this;
    const env = await desk.context.world.coordinator.environment(desk.context.threadId);
    this.lacksEnvironment = env === null;
    if (!env) return;
    desk.launches++;
    try {
      await desk.patch(attempt);
      await this.launcher.launch({ env, resume: true, carries });
    } finally {
      desk.launches--;
    }
  }

  private async wake(run: Run): Promise<void> {
    const { desk } = this;
    if (!run.tracking.ready || !needsWake(run.tracking, run.post)) {
      this.wokeAtMs = null;
      return;
    }
    const handle = run.handle();
    // A harness that names its conversation only at the first prompt has nothing to lose yet.
    if (!handle) return this.relaunch("everything", {});
    if (this.wokeAtMs !== null && Date.now() < this.wokeAtMs + WAKE_RETRY_MS) return;
    if (this.wokeAtMs !== null) run.apply({ type: "missed" });
    this.wokeAtMs = Date.now();
    setTimeout(desk.changed, WAKE_RETRY_MS + 10).unref();
    if ((await run.live?.wake(handle, desk.context.world.run)) === "queued") run.apply({ type: "woken" });
    desk.changed();
  }
}
