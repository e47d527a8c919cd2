import type { WaitingPlan } from "../lib/model/approval.ts";
import { errorData } from "../lib/model/errors.ts";
import { ApprovalRequired, type CallOptions, type Client } from "../wire/client.ts";
import type { Link } from "./link.ts";
import type { Program } from "./program.ts";
import type { Answer, Dialog, State } from "./state.ts";
import { withRemark } from "./toasts.ts";

export interface Task {
  title: string;
  /** What Enter does on its approval card. */
  verb?: string;
  /** The form to return to if it fails. */
  back?: Dialog;
}

export type DaemonCall<Result> = (client: Client, options: CallOptions) => Promise<Result>;

/** Runs calls under a card, which turns into the daemon's plan, or its error, when there is one. */
export class Tasks {
  private lastTask = 0;
  private declining: Promise<unknown> = Promise.resolve();
  private awaitAnswer: (answer: Answer) => void = () => {};

  constructor(
    private readonly program: Program,
    private readonly link: Link,
  ) {}

  /** Undefined if it failed or was not approved. */
  async perform<Result>(task: Task, call: DaemonCall<Result>): Promise<Result | undefined> {
    const id = ++this.lastTask;
    const isShown = (state: State) => state.dialog?.kind === "busy" && state.dialog.task === id;
    const busy = (step: string): Dialog => ({ kind: "busy", task: id, title: task.title, step });
    const replace = (dialog: Dialog | null) =>
      this.program.change((state) => (isShown(state) ? { ...state, dialog } : state));

    // The card takes every key meanwhile, so an Enter typed ahead cannot approve a plan that nobody saw.
    this.program.change((state) => ({ ...state, dialog: busy("working") }));
    try {
      // Asked again too soon, the daemon would give back the very plan that is being declined.
      await this.declining;
      const result = await call(await this.link.ready(), { onProgress: (step) => replace(busy(step)) });
      replace(null);
      return result;
    } catch (error) {
      if (error instanceof ApprovalRequired) {
        const wanted = isShown(this.program.state);
        return wanted ? this.review<Result>(error.plan, task, false) : this.decline(error.plan);
      }
      replace(null);
      this.fail(error, task);
      return undefined;
    }
  }

  async review<Result>(plan: WaitingPlan, task: Task, waiting = true): Promise<Result | undefined> {
    const answer = await new Promise<Answer>((resolve) => {
      this.awaitAnswer = resolve;
      const dialog: Dialog = { kind: "approval", plan, verb: task.verb ?? "Approve", waiting, top: 0 };
      this.program.change((state) => ({ ...state, dialog }));
    });
    if (answer === "decline") return this.decline(plan);
    if (answer === "later") return undefined;
    const confirm: DaemonCall<unknown> = (client, options) =>
      client.call("approval.confirm", { id: plan.id, digest: plan.digest }, options);
    return this.perform(task, confirm as DaemonCall<Result>);
  }

  answer(answer: Answer): void {
    this.awaitAnswer(answer);
  }

  fail(error: unknown, { title, back }: Task): void {
    const { message: text, hint = "" } = errorData(error);
    const notice: Dialog = { kind: "notice", title, text, hint, top: 0, back: back ?? null };
    // A task that was hidden must not take away a card that the user has since opened.
    this.program.change((state) => (state.dialog ? withRemark(state, text) : { ...state, dialog: notice }));
  }

  private async decline({ id }: WaitingPlan): Promise<undefined> {
    // With the daemon away, the plan only goes on waiting.
    this.declining = this.link
      .ready()
      .then((client) => client.call("approval.decline", { id }))
      .catch(() => {});
    await this.declining;
    return undefined;
  }
}
