import { editFile } from "../../lib/adapters/editor.ts";
import type { DeliveryStatus } from "../../lib/model/deliver/status.ts";
import { KikiError } from "../../lib/model/errors.ts";
import { runLines, upNext } from "../../lib/view/delivery.ts";
import { flag, jsonFlag, type Outcome } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";
import { remark } from "../output.ts";
import { ask, canAsk } from "../prompt.ts";
import { watchRun } from "./live.ts";

export const shown = (run: DeliveryStatus) => ({
  json: run,
  text: runLines(run, Date.now(), process.stdout.columns || Number.POSITIVE_INFINITY),
});

const EXITS: Partial<Record<DeliveryStatus["state"], number>> = {
  "needs-human": 3,
  paused: 3,
  approval: 3,
  cancelled: 1,
};

/** A command that stays with a run: it asks at each stop, and shows the progress between. */
export abstract class FollowingCommand extends DaemonCommand {
  detach = flag("--detach", "Return once the plan is approved, and leave the run going.");
  override json = jsonFlag();

  protected async follow(started: DeliveryStatus): Promise<Outcome> {
    const isAtRest = ({ state, planId }: DeliveryStatus) =>
      state === "approval"
        ? planId !== null
        : state in EXITS || state === "done" || (this.detach && state === "fleet");
    let run = started;
    for (;;) {
      run = await watchRun(run, isAtRest);
      const next = run.state === "paused" ? await this.#atPause(run) : await this.#atPlan(run);
      if (!next) return { ...shown(run), exit: EXITS[run.state] ?? 0 };
      run = next;
    }
  }

  async #atPause(run: DeliveryStatus): Promise<DeliveryStatus | undefined> {
    if (!(await canAsk())) return undefined;
    remark(runLines({ ...run, next: null }, Date.now(), process.stderr.columns || 80));
    const answer = await ask(`Go on and ${upNext(run)}? (e edits the manifest first) [y/N]`);
    if (/^e(dit)?$/i.test(answer)) await editFile(run.manifest ?? "");
    else if (!/^y(es)?$/i.test(answer)) {
      throw new KikiError(
        "needs-person",
        `delivery ${run.id} stays paused`,
        "go on with `kk deliver resume`",
      );
    }
    return this.call("deliver.resume", { run: run.id, attended: true });
  }

  async #atPlan(run: DeliveryStatus): Promise<DeliveryStatus | undefined> {
    if (run.state !== "approval") return undefined;
    const plan = (await this.call("approval.list", {})).find(({ id }) => id === run.planId);
    if (!plan) return undefined;
    try {
      return (await this.approve(plan)) as DeliveryStatus;
    } catch (error) {
      if (!(error instanceof KikiError) || error.hint) throw error;
      const edit = run.manifest ? `edit ${run.manifest}, then ` : "";
      throw new KikiError(
        error.kind,
        error.message,
        `${edit}run \`kk deliver resume\` or \`kk deliver cancel\``,
      );
    }
  }
}
