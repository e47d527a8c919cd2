import { flag, help, Option } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";
import { showRemarks } from "../remarks.ts";

export class ThreadDestroy extends DaemonCommand {
  static override paths = [["thread", "destroy"]];
  static override usage = help({
    category: "Threads",
    description: "Delete a thread for good: its record, bookmark, workspace and transcript.",
    details: `
      Shows a plan and asks. Its revisions stay, and so do the files that jj does not track, in a recovery folder. A thread that another follows is not destroyed.`,
    examples: [
      ["Destroy a thread", "kk thread destroy spike"],
      ["Throw its work away too", "kk thread destroy spike --abandon-revisions"],
    ],
  });

  thread = Option.String();
  keepLog = flag("--keep-log", "Keep its transcript.");
  abandonRevisions = flag(
    "--abandon-revisions",
    "Abandon its own commits, if nothing else is built on them.",
  );

  async run() {
    const { thread, keepLog, abandonRevisions } = this;
    const result = await this.call("thread.destroy", { thread, keepLog, abandonRevisions });
    showRemarks(result);
    return { text: `destroyed ${result.name}` };
  }
}
