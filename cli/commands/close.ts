import { shellQuote } from "../../lib/model/text.ts";
import { flag, help, Option } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";
import { showRemarks } from "../remarks.ts";

export class Close extends DaemonCommand {
  static override paths = [["close"]];
  static override usage = help({
    category: "Threads",
    description: "Archive a thread, and lose none of its work.",
    details: `
      Shows a plan and asks. The session ends and the directory goes. The revisions stay under the thread's bookmark, and the files that jj does not track move to a recovery folder. \`kk reopen\` brings it all back.

      If a file changes between the plan and your answer, nothing is closed.`,
    examples: [
      ["Close auth", "kk close auth"],
      ["Close every thread whose PR has merged", "kk close --merged"],
    ],
  });

  thread = Option.String({ required: false });
  discardPr = flag("--discard-pr", "Also close its pull request.");
  merged = flag("--merged", "Close each merged thread of this repo, under one approval.");

  async run() {
    if (this.merged && (this.thread !== undefined || this.discardPr)) {
      throw this.usageError(
        `--merged does not go with ${this.discardPr ? "--discard-pr" : "a thread's name"}`,
      );
    }
    const { closed, ...remarks } = await this.#close();
    showRemarks(remarks);
    const text = closed.map((name) => `closed ${name}; \`kk reopen ${shellQuote(name)}\` brings it back`);
    return { text: text.join("\n") };
  }

  #close() {
    const { thread } = this;
    if (this.merged) return this.call("threads.closeMerged", {});
    return this.call(this.discardPr ? "pr.closeWithThread" : "thread.close", { thread });
  }
}
