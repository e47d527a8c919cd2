import { existsSync } from "node:fs";
import { homePaths } from "../../lib/model/home.ts";
import { isOpen } from "../../lib/model/thread.ts";
import { currentHome } from "../../wire/identity.ts";
import type { CommandEntry } from "../catalog.ts";
import { help, KikiCommand, Option } from "../command.ts";
import { candidates, SCRIPTS, SHELLS } from "../completions.ts";
import { DaemonCommand } from "../daemon-command.ts";

export class Completion extends KikiCommand {
  static override paths = [["completion"]];
  static override usage = help({
    category: "Start",
    description: "Print a script that completes commands, flags and thread names.",
    examples: [
      ["In ~/.bashrc", 'eval "$(kk completion bash)"'],
      ["In ~/.zshrc, after compinit", 'eval "$(kk completion zsh)"'],
      ["In config.fish", "kk completion fish | source"],
    ],
  });

  shell = Option.String({ name: SHELLS.join("|") });

  async run() {
    return { text: SCRIPTS[this.choice("kk completion", this.shell, SHELLS) ?? "bash"] };
  }
}

/** What the scripts call. It exits 1 when it has nothing to offer. */
export class CompletionCandidates extends DaemonCommand {
  static override paths = [["completion", "candidates"]];

  words = Option.Rest();
  protected override asks = false;
  protected override connectOptions = { anyBuild: true };

  async run() {
    const { entries } = this.context as unknown as { entries: CommandEntry[] };
    const isSetUp = existsSync(homePaths(currentHome()).database);
    const found = await candidates(entries, this.words, {
      threads: async ({ closed }) => {
        if (!isSetUp) return [];
        const { threads, repoId } = await this.call("threads.list", { all: closed });
        const wanted = threads.filter((thread) => isOpen(thread) !== closed);
        return wanted.map(({ repo, name }) => (repoId ? name : `${repo}/${name}`));
      },
      plans: async () => (isSetUp ? (await this.call("approval.list", {})).map(({ id }) => id) : []),
    });
    return { text: found.join("\n"), exit: found.length > 0 ? 0 : 1 };
  }
}
