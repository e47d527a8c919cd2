import { lastActiveAtMs, type Standing, standingOf } from "../../model/agent/state.ts";
import type { StatusShare } from "../../model/status.ts";
import type { Wait } from "../../model/summary.ts";
import { plainText, shellQuote } from "../../model/text.ts";
import type { Courier } from "./courier.ts";
import type { Desk } from "./desk.ts";

/** Activity alone is stored at most this often. */
const ACTIVITY_STEP_MS = 2000;
const STARVED_MS = 10 * 60_000;

/** Stores what the agent has done and how it stands, and tells those who need to know. */
export class Reporter {
  private shown = "";
  private shownActivityMs = 0;
  private transcript: string | null = null;
  private starvation: { intent: string; timer: NodeJS.Timeout } | null = null;

  constructor(
    private readonly desk: Desk,
    private readonly courier: Courier,
  ) {}

  private get hasUnrecordedTurn(): boolean {
    const { run, record, inService } = this.desk;
    const awaited = inService || this.desk.thread?.lifecycle === "Creating";
    return awaited && run !== null && run.tracking.turnsEnded > record.turnsEndedInRun;
  }

  async storeConversation(): Promise<void> {
    const { desk } = this;
    const { world, repo, threadId } = desk.context;
    const conversation = desk.run?.tracking.conversation ?? desk.record.conversation;
    if (JSON.stringify(conversation) !== JSON.stringify(desk.record.conversation))
      await desk.patch({ conversation });
    const path = conversation?.transcript ?? null;
    if (path && path !== this.transcript)
      world.emit("transcript.located", { repoId: repo.id, threadId, path });
    this.transcript = path;
  }

  /** A snapshot at the end of each turn is how a parent's work reaches its children. */
  async recordTurn(): Promise<void> {
    const { desk } = this;
    const { world, repo, parts, threadId } = desk.context;
    const { run } = desk;
    if (!run || !desk.inService || !this.hasUnrecordedTurn) return;
    const { turnsEnded } = run.tracking;
    await parts.cascade.steps
      .recordEdits()
      .catch((error) => world.log("a turn's edits could not be recorded", error));
    await desk.reload();
    const inRun = desk.run === run ? { turnsEndedInRun: turnsEnded } : {};
    await desk.patch({ turnsEnded: desk.record.turnsEnded + 1, ...inRun });
    world.emit("turn.ended", { repoId: repo.id, threadId });
  }

  standing(): Standing {
    const { desk } = this;
    const { run, record, occupant, question } = desk;
    const starting = desk.launches > 0 || (this.courier.startsFor !== null && !record.undeliverable);
    if (!run) return { state: starting && occupant !== "person" ? "working" : "exited" };
    return standingOf(run.tracking, {
      occupant,
      question,
      post: run.post,
      unfinished: starting || this.hasUnrecordedTurn,
      recordBusy: run.recordBusy,
      conflict: desk.backlog.conflict !== null,
      undeliverable: record.undeliverable,
    });
  }

  async publish(): Promise<void> {
    const { desk } = this;
    const { db, threadId } = desk.context;
    if (!desk.thread) return;
    const [before, standing] = [desk.record.standing, this.standing()];
    if (JSON.stringify(before) !== JSON.stringify(standing) || !desk.record.standingSince) {
      await desk.patch({ standing, standingSince: new Date().toISOString() });
      this.announce(before, standing);
    }
    const agentSince = desk.record.standingSince ?? "";
    const share: StatusShare = { agent: standing.state, agentSince, waits: this.waits(standing) };
    const activityMs = Math.max(Date.parse(agentSince), desk.run ? lastActiveAtMs(desk.run.tracking) : 0);
    if (JSON.stringify(share) === this.shown && activityMs < this.shownActivityMs + ACTIVITY_STEP_MS) return;
    await db.setStatus(threadId, "agent", { ...share, lastActivity: new Date(activityMs).toISOString() });
    this.shown = JSON.stringify(share);
    this.shownActivityMs = activityMs;
  }

  watchStarvation(): void {
    const { desk } = this;
    const waiting = desk.run?.live && desk.run.running ? desk.backlog.movable?.id : undefined;
    if (waiting === this.starvation?.intent) return;
    clearTimeout(this.starvation?.timer);
    const body = "An update has waited ten minutes for a moment with no tool call running.";
    const notify = () => desk.notify("cascade_starved", "is behind its parent", body);
    this.starvation = waiting ? { intent: waiting, timer: setTimeout(notify, STARVED_MS).unref() } : null;
  }

  private waits(standing: Standing): Wait[] {
    const name = shellQuote(this.desk.thread?.name ?? "");
    if (this.courier.lacksEnvironment) {
      const text = "the agent has a message, and needs your environment to start since the daemon restarted";
      return [{ text, hint: `kk switch ${name}`, needsPerson: false }];
    }
    // The cascade reports a conflict itself.
    if (standing.state !== "blocked" || standing.block === "conflict") return [];
    const hint = `kk ${standing.block === "delivery" ? "repair" : "switch"} ${name}`;
    return [{ text: plainText(standing.reason), hint, needsPerson: true }];
  }

  private announce(before: Standing, now: Standing): void {
    const { desk } = this;
    if (now.state === "blocked" && now.block !== "conflict")
      desk.notify("agent_blocked", "needs you", plainText(now.reason));
    if (now.state === "finished" && before.state !== "finished")
      desk.notify("agent_finished", "finished", "The agent ended its turn.");
  }
}
