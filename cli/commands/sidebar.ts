import { KikiError } from "../../lib/model/errors.ts";
import { runSidebar } from "../../tui/sidebar.ts";
import { DaemonCommand } from "../daemon-command.ts";

/** What a thread's sidebar pane runs. */
export class Sidebar extends DaemonCommand {
  static override paths = [["sidebar"]];
  protected override asks = false;

  async run() {
    if (!process.stdin.isTTY || !process.stdout.isTTY) {
      throw new KikiError("usage", "the sidebar needs a terminal", "run `kk ls`");
    }
    const listing = await this.call("threads.list", { all: true, allRepos: true });
    (await this.client()).close();
    await runSidebar(listing);
  }
}
