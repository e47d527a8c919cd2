import { AuditCommand, auditOutcome } from "../audit.ts";
import { flag, help } from "../command.ts";

export class AuditLog extends AuditCommand {
  static override paths = [["audit", "log"]];
  static override usage = help({
    category: "Upkeep",
    description: "Show the requests that the daemon has answered.",
    details: "Those about this repo. It asks for your approval first.",
    examples: [["What was refused today", "kk audit log --outcome refused --since 1d"]],
  });

  user = flag("--user", "The requests that were about no repo.");
  allRepos = flag("--all-repos", "Those, and every repo's.");

  async run() {
    return auditOutcome(
      await this.call("audit.log", { ...this.filter(), user: this.user, allRepos: this.allRepos }),
    );
  }
}
