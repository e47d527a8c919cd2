import { plainText } from "../../lib/model/text.ts";
import { help, Option } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";

export class ThreadDetach extends DaemonCommand {
  static override paths = [["thread", "detach"]];
  static override usage = help({
    category: "Cascade",
    description: "Stop a thread from following its parent.",
    details: `
      The thread keeps the parent's work that it already has. The parent's head is sealed, so that its later edits no longer reach the thread. If an update is pending, this asks for approval.
    `,
    examples: [["Let auth go its own way", "kk thread detach auth"]],
  });

  thread = Option.String({ required: false });

  async run() {
    const summary = await this.call("thread.detach", { thread: this.thread });
    return { json: summary, text: `${plainText(summary.name)} no longer follows a thread` };
  }
}
