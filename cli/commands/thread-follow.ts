import { plainText } from "../../lib/model/text.ts";
import { help, Option, textOption } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";

export class ThreadFollow extends DaemonCommand {
  static override paths = [["thread", "follow"]];
  static override usage = help({
    category: "Cascade",
    description: "Make a thread follow another.",
    details: "The thread's own commits move onto the new parent at its next boundary. A cycle is refused.",
    examples: [
      ["Make this thread follow api", "kk thread follow api"],
      ["Make ui follow api", "kk thread follow api --thread ui"],
    ],
  });

  parent = Option.String();
  thread = textOption("--thread", "name", "The thread that is to follow. Default: the one that you are in.");

  async run() {
    const summary = await this.call("thread.follow", { thread: this.thread, parent: this.parent });
    const when =
      summary.cascade === "pending" ? "; its commits move at its next boundary, or at `kk sync`" : "";
    return {
      json: summary,
      text: plainText(`${summary.name} follows ${summary.follows ?? this.parent}${when}`),
    };
  }
}
