import { setTimeout as sleep } from "node:timers/promises";
import { crashPoint } from "../../adapters/crash-point.ts";
import { mayMove, needsFlag, opensBoundary, type Wanted } from "../../model/agent/boundaries.ts";
import { replyTo, replyWhileUnsettled } from "../../model/agent/replies.ts";
import type { Reply } from "../../model/agent/tracking.ts";
import type { ReconcileOutcome } from "../cascade/contract.ts";
import type { Desk } from "./desk.ts";
import type { Run } from "./run.ts";

const QUIET_WAIT_MS = 1000;
const LOCK_WAIT_MS = 1000;
/** The longest that a hook waits for a reconcile which has begun, but has not come to its last look. */
const PREPARATION_WAIT_MS = 5000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 60_000;

/** Decides when files may move, and holds and answers the hooks meanwhile. */
export class Gate {
  /** `moving`: the last look said yes, and the note is not yet in the inbox. */
  private phase: "still" | "preparing" | "moving" = "still";
  /** When the daemon first saw each held hook, or null once it has had its turn. */
  private heldSince = new Map<string, number | null>();
  private readonly callers = new Map<string, (reply: Reply | null) => void>();
  private readonly syncs = new Set<(notes: string[]) => void>();
  private retryMs = 0;
  private notBeforeMs = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly desk: Desk) {
    desk.onChange(() => this.act());
  }

  get busy(): boolean {
    return this.phase !== "still";
  }

  answer(run: Run, hook: string, signal: AbortSignal): Promise<Reply | null> {
    if (run !== this.desk.run) return Promise.resolve(null);
    return new Promise((resolve) => {
      this.callers.set(hook, resolve);
      signal.addEventListener("abort", () => {
        if (this.callers.get(hook) === resolve) this.callers.delete(hook);
        resolve(null);
      });
      this.desk.changed();
    });
  }

  /** Waits for the pending update, if any, to be tried at a boundary. Gives the notes that are then owed. */
  sync(signal?: AbortSignal): Promise<string[]> {
    return new Promise((resolve) => {
      this.syncs.add(resolve);
      this.notBeforeMs = 0;
      signal?.addEventListener("abort", () => {
        this.syncs.delete(resolve);
        resolve([]);
      });
      this.desk.changed();
    });
  }

  /** A reconcile that was cut short may have left the files half moved. */
  private get halfDone(): boolean {
    return this.desk.backlog.movable?.state === "Reconciling";
  }

  private wanted(): Wanted | null {
    const { backlog, inService } = this.desk;
    if (!backlog.movable || !inService) return null;
    const insistent = this.halfDone || this.syncs.size > 0;
    return { mode: this.desk.cascade.boundary, stale: backlog.movable.stale, insistent };
  }

  private stillHeld(): string[] {
    const patienceMs = this.phase === "preparing" ? PREPARATION_WAIT_MS : QUIET_WAIT_MS;
    return [...this.heldSince].flatMap(([id, since]) =>
      since !== null && Date.now() < since + patienceMs ? id : [],
    );
  }

  private isBoundary(wanted: Wanted): boolean {
    const { run } = this.desk;
    if (!run?.running) return true;
    // With no hooks, only the one who runs `kk sync` can tell.
    if (!run.live) return this.syncs.size > 0 || this.halfDone;
    const held = Object.entries(run.tracking.hooks).filter(([, { state }]) => state === "held");
    this.heldSince = new Map(
      held.map(([id]) => [id, this.heldSince.has(id) ? (this.heldSince.get(id) ?? null) : Date.now()]),
    );
    return mayMove(run.tracking, wanted, this.stillHeld());
  }

  private act(): void {
    const wanted = this.wanted();
    // The flag goes up before anything is decided from the log.
    this.publish(wanted);
    const due = wanted && this.isBoundary(wanted) && Date.now() >= this.notBeforeMs;
    if (due && this.phase === "still") void this.move();
    if (!wanted && this.phase === "still") this.endSyncs();
    if (this.phase !== "moving") this.answerCallers(wanted);
    this.publish(wanted);

    clearTimeout(this.timer);
    const soonMs = this.callers.size > 0 ? 100 : wanted ? this.notBeforeMs - Date.now() : 0;
    if (soonMs > 0) this.timer = setTimeout(this.desk.changed, soonMs);
  }

  /** The checkpoint goes first: a hook that finds `moving` gone relies on it for the note. */
  private publish(wanted: Wanted | null): void {
    const { run } = this.desk;
    if (!run) return;
    run.save();
    if (!run.live || !run.running) return;
    const moving = this.phase === "moving" || this.halfDone;
    const busy = { wanted: wanted !== null || this.busy, moving, paused: run.post.paused };
    run.inbox.set("flag", needsFlag(run.tracking, busy));
    run.inbox.set("moving", moving);
  }

  private answerCallers(wanted: Wanted | null): void {
    const { run } = this.desk;
    const held = this.stillHeld();
    for (const [id, resolve] of this.callers) {
      const hook = run?.tracking.hooks[id];
      let reply: Reply | null = null;
      if (run && hook?.state === "held") {
        const canMove = wanted && Date.now() >= this.notBeforeMs && held.includes(id);
        if (canMove && opensBoundary(run.tracking, hook, wanted)) continue;
        reply = (this.halfDone ? replyWhileUnsettled : replyTo)(run.tracking, hook, run.post);
        run.apply({ type: "answered", hook: id, reply });
        run.save();
        if (reply.kind !== "pass") crashPoint("agent:answer");
      }
      this.callers.delete(id);
      resolve(reply);
    }
  }

  private lastLook = async (): Promise<boolean> => {
    const { run } = this.desk;
    const wanted = this.wanted();
    if (!wanted) return false;
    // A hook that gives up on the daemon writes to the log and then tests this; here it is the other way round.
    if (run?.live && run.running)
      for (const signal of ["flag", "moving"] as const) run.inbox.set(signal, true);
    run?.catchUp();
    if (this.isBoundary(wanted)) this.phase = "moving";
    this.publish(wanted);
    if (this.phase === "moving") crashPoint("agent:last-look");
    return this.phase === "moving";
  };

  private async move(): Promise<void> {
    const { desk } = this;
    const { parts, world } = desk.context;
    this.phase = "preparing";
    const outcome: ReconcileOutcome | "failed" = await parts.cascade
      .reconcile({ lastLook: this.lastLook, lockWaitMs: LOCK_WAIT_MS })
      .catch((error) => {
        world.log("a reconcile failed", error);
        return "failed";
      });
    if (outcome === "moved") crashPoint("agent:moved");
    // Until the note has been read from the store, no hook can be answered.
    while (
      !(await desk.reload().then(
        () => true,
        () => false,
      ))
    )
      await sleep(QUIET_WAIT_MS);

    const fruitless = desk.backlog.movable !== null && !["moved", "declined", "lock-busy"].includes(outcome);
    this.retryMs = fruitless ? Math.min(this.retryMs * 2 || FIRST_RETRY_MS, LONGEST_RETRY_MS) : 0;
    this.notBeforeMs = Date.now() + this.retryMs;
    if (outcome !== "declined") for (const id of this.heldSince.keys()) this.heldSince.set(id, null);
    if (outcome !== "declined" && outcome !== "lock-busy") this.endSyncs();
    this.phase = "still";
    desk.changed();
  }

  private endSyncs(): void {
    const notes = this.desk.backlog.owed.flatMap(({ note }) => note ?? []);
    for (const resolve of this.syncs) resolve(notes);
    this.syncs.clear();
  }
}
