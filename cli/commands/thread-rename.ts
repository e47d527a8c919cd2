import { help, Option } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";
import { showRemarks } from "../remarks.ts";

export class ThreadRename extends DaemonCommand {
  static override paths = [["thread", "rename"]];
  static override usage = help({
    category: "Threads",
    description: "Rename a thread, its session and, unless it is published, its bookmark.",
    details: "The directory stays where it is.",
    examples: [["Rename auth", "kk thread rename auth feat/login"]],
  });

  thread = Option.String();
  name = Option.String();

  async run() {
    const result = await this.call("thread.rename", { thread: this.thread, name: this.name });
    showRemarks(result);
    return { text: `renamed ${this.thread} to ${result.thread.name}` };
  }
}
