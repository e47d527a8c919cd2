import type { WaitingPlan } from "../../lib/model/approval.ts";
import { KikiError } from "../../lib/model/errors.ts";
import { span, table } from "../../lib/view/line.ts";
import type { AuditListing } from "../../wire/methods/admin.ts";
import type { Methods } from "../../wire/methods/index.ts";
import type { Remarked } from "../../wire/methods/threads.ts";
import { auditOutcome } from "../audit.ts";
import { flag, help, jsonFlag, Option, type Outcome } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";
import { remark } from "../output.ts";
import { publishOutcome } from "../publish-result.ts";
import { showRemarks } from "../remarks.ts";
import { transcriptText } from "../transcript.ts";

/** The results that say more than that the plan is done. */
const OUTCOMES: Record<string, (result: never) => Outcome> = {
  "audit.log": (result: AuditListing) => auditOutcome(result),
  "thread.audit": (result: AuditListing) => auditOutcome(result),
  "thread.publish": publishOutcome,
  "thread.remoteUpdate": publishOutcome,
  "transcript.read": ({ entries }: Methods["transcript.read"]["output"]) => ({
    json: entries,
    text: transcriptText(entries),
  }),
};

const listed = (plans: WaitingPlan[]) =>
  table(
    plans.map(({ id, title, requestedBy }) => [
      [span(id, "accent")],
      [span(title)],
      [span(`from ${requestedBy.split(":")[0]}`, "dim")],
    ]),
  );

export class Approve extends DaemonCommand {
  static override paths = [["approve"]];
  static override usage = help({
    category: "Ship",
    description: "Show a plan that waits for you, and ask.",
    details: `Plans wait when a script or an agent asks for something that needs approval. With no id, the only
      waiting plan is shown, or the list. Only a person at a terminal can approve.`,
    examples: [
      ["See what waits", "kk approve --list"],
      ["Read one plan, and answer", "kk approve 5f3a9c1e"],
    ],
  });

  id = Option.String({ required: false });
  list = flag("--list", "Only list the waiting plans.");
  override json = jsonFlag();

  async run() {
    const plans = await this.call("approval.list", {});
    if (this.list || (this.id === undefined && plans.length !== 1)) {
      if (plans.length === 0) remark("no plan waits for approval");
      else if (!this.list) remark("several plans wait; name one with `kk approve <id>`");
      return { json: plans, text: listed(plans) };
    }
    const plan = plans.find(({ id }) => id === (this.id ?? id));
    if (!plan) {
      const message = `no plan ${this.id} is waiting: it may have been used, declined or replaced, or have expired`;
      throw new KikiError("failed", message, "run `kk approve --list`");
    }
    const result = await this.approve(plan);
    showRemarks({ notes: [], warnings: [], ...(result as Partial<Remarked>) });
    return (
      OUTCOMES[plan.method]?.(result as never) ?? {
        json: result ?? null,
        text: `done: ${plan.title.replace(/\?$/, "")}`,
      }
    );
  }
}
