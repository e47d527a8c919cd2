import { flag, help, jsonFlag, Option } from "../command.ts";
import { SessionCommand } from "../session-command.ts";

export class Reopen extends SessionCommand {
  static override paths = [["reopen"]];
  static override usage = help({
    category: "Threads",
    description: "Bring a closed thread back, with its files and its conversation.",
    details: `
      It goes on where its work is now, even if its parent was rewritten meanwhile. If that work was merged, abandoned or is divergent, the command lists the places to start, and \`kk repair\` applies one.`,
    examples: [["Go on with auth", "kk reopen auth"]],
  });

  thread = Option.String();
  fresh = flag("--fresh", "Start a new conversation.");
  override json = jsonFlag();

  async run() {
    const { thread, fresh, terminal } = this;
    return this.arrive("reopened", await this.call("thread.reopen", { thread, fresh, terminal }), true);
  }
}
