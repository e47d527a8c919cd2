import { commentLines } from "../../lib/view/comments.ts";
import { help, jsonFlag, Option } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";

export class ThreadComments extends DaemonCommand {
  static override paths = [["thread", "comments"]];
  static override usage = help({
    category: "Ship",
    description: "Show the reviews and comments on a thread's pull request.",
    details:
      "It asks GitHub, and shows the last poll's answer if that fails. An agent may read its own thread's.",
    examples: [["Read what reviewers said about auth", "kk thread comments auth"]],
  });

  thread = Option.String({ required: false });
  override json = jsonFlag();

  async run() {
    const result = await this.call("thread.comments", { thread: this.thread, fresh: true });
    return { json: result, text: commentLines(result, process.stdout.columns || undefined) };
  }
}
