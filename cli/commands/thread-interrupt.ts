import { plainText } from "../../lib/model/text.ts";
import { help, Option, textOption } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";

export class ThreadInterrupt extends DaemonCommand {
  static override paths = [["thread", "interrupt"]];
  static override usage = help({
    category: "Threads",
    description: "Stop a thread's agent now, and resume its conversation.",
    details: `
      The commands that it is running end too, and its edits stay. With -m it goes on with that message; without, it
      waits for a prompt. Needs your approval. To steer an agent without stopping it, use \`kk send\`.`,
    examples: [["Change course", 'kk thread interrupt auth -m "Stop: we are keeping passwords after all"']],
  });

  thread = Option.String({ required: false });
  message = textOption("-m,--message", "text", "What the agent is resumed with.");

  async run() {
    const text = this.message?.trim() ? this.message : undefined;
    const result = await this.call("agent.interrupt", { thread: this.thread, text });
    return { json: result, text: `interrupted ${plainText(result.thread)}` };
  }
}
