import { counted, shortId } from "../../lib/model/text.ts";
import { help, jsonFlag, Option } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";

export class Land extends DaemonCommand {
  static override paths = [["land"]];
  static override usage = help({
    category: "Ship",
    description: "Move the local trunk to a thread's work.",
    details:
      "The trunk only moves forward, and nothing is pushed. Threads that follow this one move onto the trunk, as after a merge.",
    examples: [["Land a thread", "kk land auth"]],
  });

  thread = Option.String({ required: false });
  override json = jsonFlag();

  async run() {
    const landed = await this.call("thread.land", { thread: this.thread });
    const { trunk, commit, commits, threads } = landed;
    const moved = `Landed ${threads.join(", ")}: ${trunk} gained ${counted(commits, "commit")}, and is at ${shortId(commit)}.`;
    return { json: landed, text: `${moved}\nClose what has landed with \`kk close --merged\`.` };
  }
}
