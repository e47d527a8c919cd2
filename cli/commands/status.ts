import { statusLines } from "../../lib/view/detail.ts";
import { diffLine } from "../../lib/view/diff.ts";
import { span } from "../../lib/view/line.ts";
import { flag, help, jsonFlag, Option } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";
import { print } from "../output.ts";

const linesOf = (text: string) => text.replace(/\n$/, "").split("\n");

export class Status extends DaemonCommand {
  static override paths = [["status"]];
  static override usage = help({
    category: "Threads",
    description: "Show a thread's state, and what it waits for.",
    details: `It never moves files, and works in a stale workspace. jj's status is as last recorded;
      --diff first records the edits made since.`,
    examples: [["The files that auth has changed", "kk status auth --diff --stat"]],
  });

  thread = Option.String({ required: false });
  diff = flag("--diff", "Add all that the thread has changed.");
  stat = flag("--stat", "With --diff: only count the lines in each file.");
  noJj = flag("--no-jj", "Leave out jj's status.");
  override json = jsonFlag();

  async run() {
    if (this.stat && !this.diff) throw this.usageError("--stat needs --diff");
    const jj = !this.noJj && !this.json;
    const format = this.stat ? "stat" : "patch";
    // A summary alone is open to every agent of the repo.
    const { thread, status, diff } =
      jj || this.diff
        ? await this.call("thread.status", { thread: this.thread, jj, diff: this.diff ? format : undefined })
        : { thread: await this.call("thread.summary", { thread: this.thread }), status: null, diff: null };
    if (this.json) return { json: diff === null ? thread : { ...thread, diff } };

    print(statusLines(thread, { now: Date.now(), home: process.env.HOME }));
    if (status !== null) {
      const caveat = this.diff ? [] : [[span("As last recorded; --diff records newer edits.", "dim")]];
      print([[], ...linesOf(status).map((line) => [span(line)]), ...caveat]);
    }
    // Piped, a diff must still apply.
    if (diff && process.stdout.isTTY) print([[], ...linesOf(diff).map(diffLine)]);
    else if (diff) print(`\n${diff.replace(/\n$/, "")}`, { exact: true });
    return {};
  }
}
