import { isatty } from "node:tty";
import { help, Option } from "../command.ts";
import { showRemarks } from "../remarks.ts";
import { SessionCommand } from "../session-command.ts";

export class Switch extends SessionCommand {
  static override paths = [["switch"]];
  static override usage = help({
    category: "Threads",
    description: "Go to a thread's tmux session.",
    details: `
      Inside tmux the client moves there; outside, it attaches. A session, a pane or an agent that is gone is started again first, and the agent resumes its conversation.`,
    examples: [
      ["Go to auth", "kk switch auth"],
      ["A thread of another repo", "kk switch docs/android"],
    ],
  });

  thread = Option.String();

  async run() {
    const outcome = await this.call("thread.switch", { thread: this.thread, terminal: this.terminal });
    showRemarks(outcome);
    if (process.env.TMUX || isatty(0)) return this.enter(outcome);
    return {
      text: `${outcome.thread.name} is running in the tmux session ${outcome.address.session}; there is no terminal to attach`,
    };
  }
}
