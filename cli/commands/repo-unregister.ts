import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { flag, help, Option } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";

export class RepoUnregister extends DaemonCommand {
  static override paths = [["repo", "unregister"]];
  static override usage = help({
    category: "Upkeep",
    description: "Make kiki forget a repo.",
    details: `Give the repo's path, which need not exist any more, or its name. It is refused while the repo has
      open threads. The repo itself does not change, and recovery folders are kept. It asks for your approval.`,
    examples: [["Forget this repo, but keep its transcripts", "kk repo unregister . --keep-state"]],
  });

  where = Option.String({ name: "path" });
  keepState = flag("--keep-state", "Keep its database, for a later `kk init` to find.");

  async run() {
    const gone = this.where.includes("/") ? resolve(this.where) : this.where;
    const root = existsSync(`${this.where}/.jj`) ? realpathSync(this.where) : gone;
    const { repo, kept } = await this.call("repo.unregister", { repo: root, keepState: this.keepState });
    return { text: [`unregistered ${repo.root}`, ...kept.map((path) => `kept ${path}`)].join("\n") };
  }
}
