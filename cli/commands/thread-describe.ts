import { firstLine, shortId } from "../../lib/model/text.ts";
import { flag, help, jsonFlag, Option } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";

export class ThreadDescribe extends DaemonCommand {
  static override paths = [["thread", "describe"]];
  static override usage = help({
    category: "Threads",
    description: "Have the harness describe a thread's revisions, from their diffs.",
    details: `
      It writes the descriptions that are missing, and those that kiki wrote before. Text that anyone else
      wrote or changed stays, and so does every commit that has been pushed.`,
    examples: [["Describe auth's work now", "kk thread describe auth --refresh"]],
  });

  thread = Option.String({ required: false });
  refresh = flag("--refresh", "Ask the model now.");
  override json = jsonFlag();

  async run() {
    if (!this.refresh)
      throw this.usageError(
        "this asks a model, so it needs --refresh; to write one yourself, use `jj describe`",
      );
    const result = await this.call("thread.describe", { thread: this.thread });
    const lines = [
      ...result.described.map(({ change, description }) => `${shortId(change)} ${firstLine(description)}`),
      ...(result.name ? [`named the thread ${result.name}`] : []),
    ];
    const nothing =
      "nothing was described: each revision is empty, pushed, described by someone else, or changed meanwhile";
    return { json: result, text: lines.join("\n") || nothing };
  }
}
