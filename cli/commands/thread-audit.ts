import { AuditCommand, auditOutcome } from "../audit.ts";
import { help, Option } from "../command.ts";

export class ThreadAudit extends AuditCommand {
  static override paths = [["thread", "audit"]];
  static override usage = help({
    category: "Upkeep",
    description: "Show the requests about a thread, and by its agent.",
    details: "From outside that thread, it asks for your approval first.",
    examples: [["What auth's agent asked for", "kk thread audit auth --outcome awaiting-approval"]],
  });

  thread = Option.String({ required: false });

  async run() {
    return auditOutcome(await this.call("thread.audit", { ...this.filter(), thread: this.thread }));
  }
}
