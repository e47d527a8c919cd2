import { isOpen } from "../../lib/model/thread.ts";
import { lineage } from "../../lib/view/forest.ts";
import { logLines, revisionLine } from "../../lib/view/log.ts";
import { flag, help, jsonFlag, textOption } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";

export class Log extends DaemonCommand {
  static override paths = [["log"]];
  static override usage = help({
    category: "Threads",
    description: "Draw the stack as a graph.",
    details:
      "The current thread and its ancestors are drawn revision by revision, and other threads as one line each.",
    examples: [
      ["With each thread's PR and checks", "kk log --wide"],
      ["Any revisions", "kk log -r 'main..@'"],
    ],
  });

  wide = flag("--wide", "Add PR state, CI, agent state and age.");
  noStack = flag("--no-stack", "One line for every thread.");
  all = flag("--all", "Add closed threads.");
  revset = textOption("-r,--revisions", "revset", "List these revisions instead. Combines only with --json.");
  override json = jsonFlag();
  protected override asks = false;

  async run() {
    if (this.revset !== undefined) {
      if (this.wide || this.noStack || this.all)
        throw this.usageError("-r does not combine with --wide, --no-stack or --all");
      const revisions = await this.call("log.revset", { revset: this.revset });
      return { json: revisions, text: revisions.map(revisionLine), fit: true };
    }
    const stack = await this.call("log.stack", {});
    const listing = await this.call("threads.list", { all: true });
    // A closed thread stays in the graph while an open one stacks on it.
    const open = listing.threads.filter(isOpen);
    const needed = new Set(open.flatMap((thread) => lineage(thread, listing.threads)));
    const threads = listing.threads.filter((thread) => this.all || needed.has(thread));
    const revisions = this.noStack ? {} : stack;
    const trunk = listing.repos[0]?.trunk ?? null;
    return {
      json: threads.map((thread) => ({ ...thread, revisions: revisions[thread.id] ?? null })),
      text: logLines(threads, {
        now: Date.now(),
        trunk,
        currentId: listing.threadId,
        wide: this.wide,
        revisions,
      }),
      fit: true,
    };
  }
}
