import { flag, help, jsonFlag } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";
import { listingLines, warnOfRepoProblems } from "../listing.ts";

export class Ls extends DaemonCommand {
  static override paths = [["ls"]];
  static override usage = help({
    category: "Threads",
    description: "List the threads.",
    details: "Those of this repo, or of every repo when outside one.",
    examples: [["Every thread that kiki knows", "kk ls --all --all-repos"]],
  });

  all = flag("--all", "Add closed threads.");
  allRepos = flag("--all-repos", "List every repo.");
  override json = jsonFlag();
  protected override asks = false;

  async run() {
    const { all, allRepos } = this;
    const listing = await this.call("threads.list", { all, allRepos });
    warnOfRepoProblems(listing);
    return this.json ? { json: listing.threads } : { text: listingLines(listing, { allRepos }), fit: true };
  }
}
