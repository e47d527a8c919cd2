import { loadConfig } from "../../lib/config/load.ts";
import { isOpen } from "../../lib/model/thread.ts";
import { bold, type Line, span, table } from "../../lib/view/line.ts";
import { currentHome } from "../../wire/identity.ts";
import type { Listing } from "../../wire/methods/summaries.ts";
import { help } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";
import { listingLines, warnOfRepoProblems } from "../listing.ts";
import { print } from "../output.ts";

const FIRST_COMMANDS = [
  ["kk init", "register this repo"],
  ["kk new <name> -m <prompt>", "start a thread"],
  ["kk switch <thread>", "go to it"],
  ["kk log", "draw the stack"],
  ["kk --help", "every command"],
] as const;

const summary = (): Line[] => [
  [bold("kiki"), span(": stacked threads for coding agents")],
  ...table(FIRST_COMMANDS.map(([command, purpose]) => [[span(`  ${command}`, "info")], [span(purpose)]])),
  [],
];

function fitsOverlay({ repos, repoId }: Listing): boolean {
  const repo = repos.find(({ id }) => id === repoId);
  if (!repo || !process.stdout.isTTY || !process.stdin.isTTY) return false;
  const { ui } = loadConfig({ home: currentHome(), repo, env: process.env }).config;
  return process.stdout.columns >= ui.overlay_min_cols;
}

export class Overlay extends DaemonCommand {
  static override paths = [[]];
  static override usage = help({
    category: "Start",
    description: "Open the overlay: every thread and agent at a glance.",
    details:
      "With no terminal, outside a registered repo, or under 80 columns, it prints a summary and the list.",
    examples: [["Open it; ? shows the keys", "kk"]],
  });

  protected override asks = false;

  async run() {
    const listing = await this.call("threads.list", { all: true, allRepos: true });
    if (fitsOverlay(listing)) {
      (await this.client()).close();
      return (await import("../../tui/overlay.ts")).runOverlay(listing);
    }
    const isHere = (id: string) => id === (listing.repoId ?? id);
    const shown = {
      ...listing,
      repos: listing.repos.filter(({ id }) => isHere(id)),
      threads: listing.threads.filter((thread) => isHere(thread.repoId) && isOpen(thread)),
    };
    print(summary());
    warnOfRepoProblems(shown);
    return { text: listingLines(shown), fit: true };
  }
}
