import { crashPoint } from "../../adapters/crash-point.ts";
import { prepareCheckout } from "../../adapters/jj/direct-checkout.ts";
import { byChange, rebase, rebaseAndMoveFiles } from "../../adapters/jj/rewrites.ts";
import { diffTree } from "../../adapters/jj/trees.ts";
import { readConflictedFiles } from "../../adapters/jj/view.ts";
import { arrivalOf } from "../../model/cascade/arrival.ts";
import type { Assessment, Update } from "../../model/cascade/classify.ts";
import type { Intent, Obstacle, Report } from "../../model/cascade/intent.ts";
import { EMPTY_REPORT, joinReports, quote, withFiles } from "../../model/cascade/note.ts";
import { errorData } from "../../model/errors.ts";
import { counted } from "../../model/text.ts";
import type { ThreadContext } from "../controller-contract.ts";
import { LOCK_BUSY, tryWithLock } from "../with-lock.ts";
import type { ReconcileOptions, ReconcileOutcome } from "./contract.ts";
import { type Shift, Stopped, type Workspace } from "./workspace.ts";

/** Each round after the first follows a surprise, such as someone else's jj command in mid-update. */
const MAX_ROUNDS = 8;
const PUT_BACK =
  "A jj undo, or two jj commands at once, had dropped recorded edits from this thread's head; kiki put them back";

const isUpdate = (need: Assessment["need"]): need is Update =>
  need.kind === "NativeRewrite" || need.kind === "ParentAdvance";
const pathsOf = (shifts: Shift[]) => [
  ...new Set(shifts.flatMap(({ changes }) => changes.map(({ path }) => path))),
];

function obstacleOf(error: unknown): Obstacle {
  if (error instanceof Stopped) return error.obstacle;
  const { message } = errorData(error);
  return { reason: /is immutable/.test(message) ? "Immutable" : "JjFailed", message };
}

/** Takes one intent from `Detected` to `Materialized`, or to a stop. It can begin again from any point. */
export class Reconciliation {
  /** Files may have moved: true from the first write, and after a crash in mid-update. */
  private mayHaveMoved: boolean;
  private allowed = false;
  private recorded = false;
  /** The update that has been carried out in full. */
  private done: Update | null = null;
  private changedPaths: string[] = [];
  /** The operation at which the quick way was last found not to do. */
  private needsJjAt = "";

  constructor(
    private readonly context: ThreadContext,
    private readonly workspace: Workspace,
    private intent: Intent,
    private readonly options: ReconcileOptions,
  ) {
    this.mayHaveMoved = intent.state === "Reconciling";
  }

  async run(): Promise<ReconcileOutcome> {
    try {
      const first = await this.workspace.assess();
      // Parents go before their children, whose heads their own edits would move again.
      const request = {
        repoId: this.context.repo.id,
        waitMs: this.options.lockWaitMs,
        rank: first.chain.length,
      };
      const locked = (kind: "checkout" | "write", work: () => Promise<ReconcileOutcome | null>) =>
        tryWithLock(this.context.world, { ...request, kind }, work);
      const checkOut = await this.prepareCheckout(first);
      const quickly = checkOut && (await locked("checkout", checkOut));
      const outcome = quickly ?? (await locked("write", () => this.merge()));
      if (outcome === LOCK_BUSY) return "lock-busy";
      return outcome === "moved" ? await this.finish() : (outcome ?? "nothing");
    } catch (error) {
      return this.stop(error);
    }
  }

  /** The quick way, for an update with no conflict. It gives null if things have changed meanwhile. */
  private async prepareCheckout(assessment: Assessment) {
    const { workspace } = this;
    const { need, operation, incoming, descends, disk, head } = assessment;
    if (!isUpdate(need) || need.rebase || incoming.length === 0 || !descends || operation === this.needsJjAt)
      return null;
    const checkOut = await prepareCheckout(workspace.jj, assessment);
    const shifts = [{ from: disk.commit, to: head.commit, changes: incoming }];
    if (!checkOut || (await workspace.untrackedAtRisk(assessment, shifts)).length > 0) {
      this.needsJjAt = operation;
      return null;
    }
    return async (): Promise<ReconcileOutcome | null> => {
      if (!workspace.isAt(operation)) return null;
      if (!(await this.begin(need, pathsOf(shifts), { alsoEdited: checkOut.merged }))) return "declined";
      if (!checkOut.carryOut()) return null;
      crashPoint("cascade:moved");
      this.done = need;
      return "moved";
    };
  }

  private async merge(): Promise<ReconcileOutcome> {
    for (let round = 1; ; round++) {
      const assessment = await this.workspace.assessTidied();
      const { need, incoming } = assessment;
      if (!isUpdate(need))
        return this.mayHaveMoved ? "moved" : need.kind === "AlreadyAligned" ? "nothing" : "stopped";
      // The parent has changed again since this update began. That is the next intent's business.
      if (this.done && incoming.length === 0) return this.noteStowaways(assessment, this.done, need);
      if (round > MAX_ROUNDS)
        throw new Stopped(this.workspace.thread, {
          reason: "JjFailed",
          message: "its history keeps changing",
        });
      try {
        const quickly = await (await this.prepareCheckout(assessment))?.();
        if (quickly) return quickly;
        if (!(await this.step(assessment, need))) return "declined";
      } catch (error) {
        if (!this.workspace.mayTryAgain(error, assessment, round)) throw error;
      }
    }
  }

  /** What the parent changed in the midst of the update has come along with it, and must be in the note. */
  private async noteStowaways({ operation }: Assessment, done: Update, next: Update): Promise<"moved"> {
    const under = next.rebase ? next.from : next.to.commit;
    const changes = await diffTree(this.workspace.jj, operation, done.to.commit, under);
    if (changes.length > 0)
      await this.begin(
        done,
        changes.map(({ path }) => path),
      );
    return "moved";
  }

  /** One move towards the head. False if the agent's side said no. */
  private async step(assessment: Assessment, need: Update): Promise<boolean> {
    const { workspace } = this;
    const { operation, disk, head, incoming } = assessment;
    const stale = incoming.length > 0;
    const base = stale ? await workspace.commonBase(assessment) : disk.commit;
    const shift = async (from: string, to: string): Promise<Shift> => ({
      from,
      to,
      changes: await diffTree(workspace.jj, operation, from, to),
    });
    const ofHead =
      base === disk.commit
        ? { from: base, to: head.commit, changes: incoming }
        : await shift(base, head.commit);
    const shifts = [ofHead, ...(need.rebase ? [await shift(need.from, need.to.commit)] : [])];

    const atRisk = await workspace.untrackedAtRisk(assessment, shifts);
    if (atRisk.length > 0 && !this.recorded) {
      // A snapshot tells new files, which can be merged, from private ones.
      this.recorded = true;
      await workspace.record();
      return true;
    }
    if (atRisk.length > 0) {
      const message = `the update would overwrite or start tracking ${counted(atRisk.length, "ignored or untracked file")}, such as ${quote(atRisk[0] ?? "")}`;
      throw new Stopped(workspace.thread, { reason: "PrivateFiles", message, paths: atRisk });
    }

    // With nothing to write, the files have moved by other means, or only descriptions changed.
    const told =
      stale || need.rebase || this.mayHaveMoved ? shifts : [await shift(need.from, need.to.commit)];
    if (!(await this.begin(need, pathsOf(told), { causes: base === disk.commit ? [] : [PUT_BACK] })))
      return false;
    if (base !== disk.commit) workspace.copyAside(incoming.map(({ path }) => path));

    const root = need.rebase && byChange(need.rebase.change);
    if (root && stale) {
      await rebase(workspace.jj, root, [need.to.commit]);
      return true;
    }
    if (root) await rebaseAndMoveFiles(workspace.jj, root, need.to.commit);
    else if (stale) await workspace.mergeEdits(disk.commit, base, true);
    this.done = need;
    return true;
  }

  /** Stores what is about to happen, so that the agent is told even if the daemon dies in the midst of it. */
  private async begin(need: Update, paths: string[], more: Partial<Report> = {}): Promise<boolean> {
    const again = this.allowed;
    this.allowed ||= await this.options.lastLook();
    if (!this.allowed) return false;
    this.changedPaths = [...new Set([...this.changedPaths, ...paths])];
    const news = {
      ...EMPTY_REPORT,
      ...more,
      causes: [...(again ? [] : [need.cause]), ...(more.causes ?? [])],
      commits: again ? [] : need.commits,
    };
    const report = withFiles(joinReports(this.intent.report, news), this.changedPaths);
    const transition = again ? {} : { kind: need.kind, from: need.from };
    this.intent = { ...this.intent, ...transition, to: need.to.commit, state: "Reconciling", report };
    await this.context.db.saveIntent(this.intent);
    this.mayHaveMoved = true;
    crashPoint("cascade:begun");
    return true;
  }

  private async finish(): Promise<"moved"> {
    const { world, db, repo } = this.context;
    const { thread, jj } = this.workspace;
    const { operation, head, incoming } = await this.workspace.assess();
    const changed = new Set([...this.changedPaths, ...this.intent.report.files]);
    const [conflicts, own] = await Promise.all([
      head.conflict && incoming.length === 0 ? readConflictedFiles(jj, operation, head.commit) : [],
      changed.size > 0 ? diffTree(jj, operation, this.intent.to, head.commit) : [],
    ]);
    const alsoEdited = own.map(({ path }) => path).filter((path) => changed.has(path));
    const report = joinReports(this.intent.report, { ...EMPTY_REPORT, alsoEdited, conflicts });
    const arrival = this.done && arrivalOf(thread, this.done, thread.move ? await db.threads() : []);
    crashPoint("cascade:finishing");
    await db.materializeIntent({ ...this.intent, report }, arrival);
    if (conflicts.length > 0) {
      const title = `${thread.name} conflicted`;
      const body = `${counted(conflicts.length, "file")} to resolve, such as ${quote(conflicts[0] ?? "")}`;
      world.emit("notification", {
        kind: "cascade_conflict",
        repoId: repo.id,
        threadId: thread.id,
        title,
        body,
      });
    }
    return "moved";
  }

  private async stop(error: unknown): Promise<ReconcileOutcome> {
    const { world, db, repo } = this.context;
    const { thread } = this.workspace;
    if (!(error instanceof Stopped)) world.log("an update failed", error);
    const obstacle = obstacleOf(error);
    // jj refuses an immutable commit before it changes anything.
    const moved = this.mayHaveMoved && obstacle.reason !== "Immutable";
    // Told for safety's sake, and acknowledged like any other; the stop is an intent of its own.
    if (moved) await db.materializeIntent(this.intent, null);
    await world.cascade.settle(repo.id).catch(() => {});
    await db.stopIntent(thread.id, obstacle);
    const title = `${thread.name} cannot be updated: ${obstacle.message}`;
    world.emit("notification", {
      kind: "topology_diverged",
      repoId: repo.id,
      threadId: thread.id,
      title,
      body: "Run kk repair.",
    });
    return moved ? "moved" : "stopped";
  }
}
