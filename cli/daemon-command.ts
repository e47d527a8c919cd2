import type { WaitingPlan } from "../lib/model/approval.ts";
import { KikiError } from "../lib/model/errors.ts";
import { bold, gap, type Line, span } from "../lib/view/line.ts";
import { ApprovalRequired, type Client, type ConnectOptions, connect } from "../wire/client.ts";
import type { ArgsOf } from "../wire/method.ts";
import type { MethodName, Methods } from "../wire/methods/index.ts";
import { KikiCommand } from "./command.ts";
import { print, printJson, progress, remark } from "./output.ts";
import { canAsk, confirm } from "./prompt.ts";

export function planLines({ title, lines, requestedBy }: WaitingPlan): Line[] {
  const origin = requestedBy.startsWith("agent:") ? [span("  (asked for by an agent)", "warn")] : [];
  return [[bold(title), ...origin], ...lines.map((line) => (line ? [gap(2), span(line)] : []))];
}

/** A command that talks to the daemon, starting it if need be. */
export abstract class DaemonCommand extends KikiCommand {
  /** False spares a command that never needs an approval the look at its terminal. */
  protected asks = true;
  protected connectOptions: ConnectOptions = {};
  #client: Promise<Client> | undefined;

  async #canApprove(): Promise<boolean> {
    return this.asks && !process.env.KIKI_THREAD && (await canAsk());
  }

  protected client(): Promise<Client> {
    this.#client ??= this.#canApprove().then((interactive) =>
      connect({ ...this.connectOptions, interactive }),
    );
    return this.#client;
  }

  /** Calls a method. If it answers with a plan, shows that and asks, or leaves it waiting and exits 3. */
  protected async call<Name extends MethodName>(
    method: Name,
    args: ArgsOf<Methods[Name]>,
  ): Promise<Methods[Name]["output"]> {
    try {
      return await (await this.client()).call(method, args, { onProgress: progress });
    } catch (error) {
      if (!(error instanceof ApprovalRequired)) throw error;
      return (await this.approve(error.plan)) as Methods[Name]["output"];
    }
  }

  /** Gives the result of the plan's method. */
  protected async approve(plan: WaitingPlan): Promise<unknown> {
    if (!(await this.#canApprove())) {
      if (this.json) printJson({ approval: plan });
      else print([...planLines(plan), [span(`plan ${plan.id}`)]]);
      throw new ApprovalRequired(plan);
    }
    remark(planLines(plan));
    if (await confirm("Approve?")) return this.call("approval.confirm", { id: plan.id, digest: plan.digest });
    await this.call("approval.decline", { id: plan.id });
    throw new KikiError("refused", "not approved, so nothing was done");
  }
}
