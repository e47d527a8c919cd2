import { readTextFile } from "../../adapters/text-file.ts";
import type { Plan } from "../../model/approval.ts";
import { type Delivery, planLines } from "../../model/deliver/delivery.ts";
import { advance, type FlowEvent, hasEnded, type Work } from "../../model/deliver/flow.ts";
import { KikiError } from "../../model/errors.ts";
import { requestApproval } from "../approvals.ts";
import { approveCode, unapprovedCode } from "../threads/committed-code.ts";
import { finalCheck, runFleet } from "./fleet.ts";
import { removeGateWorkspace } from "./gate-workspace.ts";
import { decompose, lint, redecompose, review, writeManifest } from "./planning.ts";
import { DeliveryRun } from "./run.ts";

/** A plan that comes this soon after a person's call finds them still looking, and needs no notification. */
const ATTENTION_MS = 5000;

export interface PlanData {
  /** Of the manifest. */
  digest: string | null;
  code: string[];
}

/** Runs the flow's effects. A stage's work ends in an event, which leads to the next stage. */
export class Conductor extends DeliveryRun {
  private working: { abort: AbortController; ended: Promise<void> } | null = null;

  get isBusy(): boolean {
    return this.working !== null;
  }

  async dispatch(event: FlowEvent, patch: Partial<Delivery> = {}): Promise<void> {
    const { flow, effects } = advance(this.delivery.flow, event);
    if (flow === this.delivery.flow) return;
    const { planId } = this.delivery;
    const endedAt = hasEnded(flow.stage) ? Date.now() : null;
    await this.save({ ...patch, flow, endedAt, planId: null, waiting: null });
    if (planId && event.type !== "approved") await this.db.endApproval(planId);
    for (const effect of effects) {
      if (effect.type === "work") this.begin(effect.work);
      else if (effect.type === "notify") this.notify("it needs a person", effect.trouble);
      else this.working?.abort.abort();
    }
  }

  begin(work: Work): void {
    const abort = new AbortController();
    const working = { abort, ended: Promise.resolve() };
    this.working = working;
    working.ended = this.perform(work, abort.signal)
      .catch((error): FlowEvent | null =>
        abort.signal.aborted ? null : { type: "failed", trouble: this.troubleOf(error) },
      )
      .then(async (event) => {
        if (event && !abort.signal.aborted) await this.dispatch(event);
      })
      .catch((error) => this.world.log(`delivery ${this.delivery.id}`, error))
      .finally(() => {
        if (this.working === working) this.working = null;
      });
  }

  private async perform(work: Work, signal: AbortSignal): Promise<FlowEvent | null> {
    if (work === "approval") return this.askForApproval(signal);
    if (work !== "fleet" && work !== "checking") {
      return { decomposing: decompose, redecomposing: redecompose, linting: lint, reviewing: review }[work](
        this,
        signal,
      );
    }
    let event: FlowEvent | undefined;
    try {
      event = await (work === "fleet" ? runFleet : finalCheck)(this, signal);
      return event;
    } finally {
      if (event?.type !== "shipped" || signal.aborted) await removeGateWorkspace(this);
    }
  }

  private async askForApproval(signal: AbortSignal): Promise<null> {
    await this.environment(signal);
    const request = {
      method: "deliver.approve",
      args: { run: this.delivery.id },
      repoId: this.repo.id,
      threadId: null,
    };
    const unattended = Date.now() - this.attendedAt > ATTENTION_MS;
    const plan = await this.plan();
    const { id } = await requestApproval(this.world, { ...request, requestedBy: "kiki", plan }, unattended);
    await (signal.aborted ? this.db.endApproval(id) : this.save({ planId: id }));
    return null;
  }

  async plan(): Promise<Plan<PlanData>> {
    const { world, repo, delivery, jobs } = this;
    if (delivery.flow.stage !== "approval") {
      throw new KikiError(
        "refused",
        `delivery ${delivery.id} does not wait for approval`,
        "run `kk deliver status`",
      );
    }
    if (this.isEdited()) {
      throw new KikiError(
        "refused",
        "the manifest was edited after it was checked",
        "run `kk deliver resume`",
      );
    }
    const env = (await world.coordinator.environment(delivery.id)) ?? {};
    const code = await unapprovedCode(world, repo, env, delivery.harness);
    return {
      title: `Deliver ${repo.name}/${delivery.name} onto ${delivery.target}?`,
      lines: [...planLines(delivery, jobs), ...code.lines],
      data: { digest: delivery.digest, code: code.digests },
    };
  }

  async approve({ code }: PlanData): Promise<void> {
    const { manifest } = this.delivery;
    if (manifest) writeManifest(this.manifestFile("approved"), readTextFile(manifest, "manifest"));
    await approveCode(this.world, this.repo, code);
    await this.dispatch({ type: "approved" }, { approvedAt: Date.now() });
  }

  async resume(skipReview: boolean): Promise<void> {
    const { id, flow } = this.delivery;
    if (flow.stage === "cancelled") {
      throw new KikiError("failed", `delivery ${id} was cancelled`, "start another with `kk deliver`");
    }
    if (flow.stage === "done") return;
    const edited = this.isEdited();
    if (edited && (flow.stage === "fleet" || flow.stage === "checking")) {
      const cause = "the manifest was edited, and cannot be read again while briefs are under way";
      throw new KikiError("failed", cause, "run `kk deliver resume` once the run has stopped");
    }
    for (const job of this.jobs.filter(({ progress }) => progress.trouble)) {
      const thread = await this.db.findThread(job.progress.thread?.id ?? "");
      const isGone = !thread || thread.lifecycle === "Destroyed";
      await this.record(job, { type: isGone && !job.progress.landing ? "thread-gone" : "resumed" });
    }
    this.wakeFleet?.();
    await this.dispatch({ type: "resume", edited, skipReview });
  }

  async cancel(): Promise<void> {
    const { id, flow } = this.delivery;
    if (flow.stage === "done")
      throw new KikiError("failed", `delivery ${id} is done already`, "run `kk deliver status`");
    await this.dispatch({ type: "cancel" });
  }
}
