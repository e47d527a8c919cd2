import { editFile } from "../../lib/adapters/editor.ts";
import { hasEnded } from "../../lib/model/deliver/flow.ts";
import { sortByDeps } from "../../lib/model/deliver/graph.ts";
import type { DeliveryStatus } from "../../lib/model/deliver/status.ts";
import { singleFlight } from "../../lib/model/single-flight.ts";
import { upNext } from "../../lib/view/delivery.ts";
import { span } from "../../lib/view/line.ts";
import type { Client } from "../../wire/client.ts";
import type { BriefDetail } from "../../wire/methods/deliver.ts";
import type { FullView, Hint, ViewHost } from "../full-view.ts";
import { scrollBy } from "../keymap.ts";
import { clamp, type Size } from "../screen/canvas.ts";
import type { Input } from "../screen/input.ts";
import { briefLines, drawRun, type Scene } from "./draw.ts";
import { drawForm, editForm, type Form, NEW_FORM, submitForm } from "./form.ts";

const PAGE_ROWS = 11;

type Action = [key: string, does: string, act: () => unknown];

class DeliveriesView implements FullView {
  mode = "DELIVERIES";
  private runs: DeliveryStatus[] | undefined;
  private runId: string | undefined;
  private briefId: string | undefined;
  private detail: (BriefDetail & { of: string }) | undefined;
  private form: Form | null = null;
  /** While the gate's output fills the view: how many lines it is scrolled back from its end. */
  private scrolledBack: number | null = null;
  private cancelling = false;
  /** The run whose plan is shown as soon as it has one, because this person set it going. */
  private expectsPlan: string | undefined;
  private briefAt: (string | undefined)[] = [];
  private readonly reload = singleFlight(() => this.load());

  constructor(private readonly host: ViewHost) {
    this.refresh();
  }

  private get run() {
    return this.runs?.find(({ id }) => id === this.runId) ?? this.runs?.[0];
  }

  private get briefs() {
    return sortByDeps(this.run?.briefs ?? []).sorted;
  }

  private get brief() {
    const { briefs } = this;
    return briefs.find(({ id }) => id === this.briefId) ?? briefs.find(({ error }) => error) ?? briefs[0];
  }

  refresh(): void {
    this.reload().catch((error) => error.kind === "unavailable" || this.host.fail(error));
  }

  private async load(): Promise<void> {
    const { client, repo } = this.host;
    this.runs = await client.call("deliver.list", { repo: repo.id });
    const { run, brief } = this;
    if (run && brief) {
      const detail = await client.call("deliver.brief", { repo: repo.id, run: run.id, brief: brief.id });
      this.detail = { ...detail, of: `${run.id} ${brief.id}` };
    }
    this.host.redraw();
    if (!run?.planId || run.id !== this.expectsPlan) return;
    this.expectsPlan = undefined;
    const plan = (await client.call("approval.list", {})).find(({ id }) => id === run.planId);
    if (plan) void this.host.review(plan);
  }

  private async setGoing(title: string, call: (client: Client) => Promise<DeliveryStatus>): Promise<void> {
    const run = await this.host.perform(title, call);
    if (!run) return;
    this.form = null;
    this.runId = this.expectsPlan = run.id;
    this.refresh();
  }

  private actions(): Action[] {
    const { host, run, brief } = this;
    const create: Action = ["n", "new", () => (this.form = NEW_FORM)];
    if (!run) return [create];
    const target = { repo: host.repo.id, run: run.id };
    const isStopped = run.resumeAt !== null || run.state === "approval";
    const resume = () =>
      this.setGoing("Resuming", (client) => client.call("deliver.resume", { ...target, attended: true }));
    const resumes =
      run.state === "paused" ? upNext(run) : run.state === "approval" ? "see the plan" : "resume";
    const thread = host
      .threads()
      .find(({ id, lifecycle }) => id === brief?.threadId && lifecycle !== "Closed");
    const possible: (Action | false | undefined)[] = [
      (isStopped || run.briefs.some(({ error }) => error)) && !hasEnded(run.state) && ["r", resumes, resume],
      isStopped &&
        run.manifest !== null && ["e", "edit", () => host.suspend(() => editFile(run.manifest ?? ""))],
      thread && ["enter", "thread", () => host.switchTo(thread.id)],
      brief && ["o", "output", () => (this.scrolledBack = 0)],
      create,
      !hasEnded(run.state) && ["x", "cancel", () => (this.cancelling = true)],
      (this.runs?.length ?? 0) > 1 && ["tab", "next run", () => this.nextRun()],
    ];
    return possible.filter((action) => Array.isArray(action));
  }

  private nextRun(): void {
    const runs = this.runs ?? [];
    this.runId = runs[runs.findIndex(({ id }) => id === this.run?.id) + 1]?.id;
    this.select(undefined);
  }

  private select(briefId: string | undefined): void {
    this.briefId = briefId;
    this.refresh();
  }

  hints(): Hint[] {
    if (this.form)
      return [
        ["tab", "next field"],
        ["space", "choose"],
        ["enter", "start"],
        ["esc", "back"],
      ];
    if (this.cancelling)
      return [
        ["y", "cancel the run"],
        ["esc", "keep going"],
      ];
    if (this.scrolledBack !== null)
      return [
        ["j/k", "scroll"],
        ["esc", "back"],
      ];
    const move: Hint[] = this.brief ? [["j/k", "move"]] : [];
    return [...move, ...this.actions().map(([key, does]): Hint => [key, does]), ["esc", "back"]];
  }

  draw(size: Size, now: number) {
    const { run, brief, runs = [], detail } = this;
    if (this.form) return drawForm(this.form, size.columns);
    if (!run)
      return { lines: this.runs ? [[], [span("  no deliveries — press `n` to start one", "dim")]] : [] };
    const scene: Scene = {
      run,
      brief,
      place: runs.length > 1 ? `${runs.indexOf(run) + 1}/${runs.length}` : "",
      detail: detail?.of === `${run.id} ${brief?.id}` ? detail : undefined,
      question: this.cancelling ? "Cancel this run? Its threads and its shipped commits stay." : null,
    };
    if (this.scrolledBack === null) {
      const { lines, briefAt } = drawRun(scene, size, now);
      this.briefAt = briefAt;
      return { lines };
    }
    const { head, output } = briefLines(scene, size.columns);
    const lastTop = Math.max(0, output.length - (size.rows - head.length));
    this.scrolledBack = Math.min(this.scrolledBack, lastTop);
    return { lines: [...head, ...output.slice(lastTop - this.scrolledBack)] };
  }

  input(input: Input): boolean {
    const key = input.type === "key" ? input.key : "";
    if (key === "ctrl-c") return false;
    if (this.form) return this.formInput(this.form, key, input);
    if (this.cancelling) return this.answerCancel(key);
    const by = input.type === "wheel" ? input.by : (scrollBy(key, PAGE_ROWS) ?? 0);
    if (this.scrolledBack !== null) {
      this.scrolledBack = ["esc", "q", "o"].includes(key) ? null : Math.max(0, this.scrolledBack - by);
      return key !== "?";
    }
    if (by) {
      const { briefs, brief } = this;
      const index = briefs.findIndex(({ id }) => id === brief?.id) + by;
      this.select(briefs[clamp(index, 0, briefs.length - 1)]?.id);
    } else if (input.type === "click") this.select(this.briefAt[input.y] ?? this.briefId);
    else {
      const act = this.actions().find(([bound]) => bound === key)?.[2];
      if (!act) return false;
      Promise.resolve(act()).catch((error) => this.host.fail(error));
    }
    return true;
  }

  private formInput(form: Form, key: string, input: Input): true {
    if (key !== "enter") {
      this.form = key === "esc" ? null : editForm(form, input);
      return true;
    }
    const outcome = submitForm(form, this.host.repo.root);
    if ("form" in outcome) this.form = outcome.form;
    else
      void this.setGoing("Starting", (client) =>
        client.call("deliver.start", { ...outcome.request, repo: this.host.repo.id }),
      );
    return true;
  }

  private answerCancel(key: string): true {
    this.cancelling = false;
    const target = { repo: this.host.repo.id, run: this.run?.id };
    if (key === "y") void this.host.perform("Cancelling", (client) => client.call("deliver.cancel", target));
    return true;
  }
}

export const openDeliveries = (host: ViewHost): FullView => new DeliveriesView(host);
