import { text as readAll } from "node:stream/consumers";
import { plainText } from "../../lib/model/text.ts";
import { help, jsonFlag, Option, textOption } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";

const ARRIVALS = {
  boundary: "the agent is at work, and gets it at its next boundary",
  woken: "the agent is being woken",
  started: "the agent was started with it",
};

export class Send extends DaemonCommand {
  static override paths = [["send"]];
  static override usage = help({
    category: "Threads",
    description: "Give a thread's agent a message.",
    details: `
      A working agent gets it at its next boundary, an idle one is woken, and one that has exited is resumed with
      it. Nothing is typed into its pane, so an open dialog or a half-written prompt is left alone. Without -m, the
      message is read from stdin.`,
    examples: [
      ["Steer an agent", 'kk send auth -m "Use the existing session store"'],
      ["Send a file, and wait for the answer", "kk send auth < review.md && kk wait auth"],
    ],
  });

  thread = Option.String();
  message = textOption("-m,--message", "text", "The message; `-` reads it from stdin.");
  override json = jsonFlag();
  protected override asks = false;

  async run() {
    const { message = process.stdin.isTTY ? "" : "-" } = this;
    const text = message === "-" ? await readAll(process.stdin) : message;
    if (text.trim() === "") throw this.usageError("there is no message: give one with -m, or on stdin");
    const result = await this.call("agent.send", { thread: this.thread, text });
    return { json: result, text: `sent to ${plainText(result.thread)}: ${ARRIVALS[result.arrives]}` };
  }
}
