import { setTimeout as sleep } from "node:timers/promises";
import { run } from "../../lib/adapters/run.ts";
import { requireTool } from "../../lib/adapters/tools.ts";
import { gap, type Line, span, wrap } from "../../lib/view/line.ts";
import { connect } from "../../wire/client.ts";
import { help, KikiCommand, Option } from "../command.ts";
import { runPuppet } from "../demo/puppet.ts";
import { Stage } from "../demo/stage.ts";
import { type Beat, makeRepo, playStory } from "../demo/story.ts";
import { endProgress, print, progress } from "../output.ts";

const OVERLAY_COLUMNS = 80;
const READING_MS = { step: 1800, checked: 900, quote: 2500 };
const OPENING: Beat = {
  kind: "step",
  text: "The agents here are scripted. The daemon, jj, tmux and the hook are real, in a scratch repo.",
};
const CLOSING = "The scratch repo is removed. To use kiki on yours: `kk init`, then `kk new`.";

function beatLines({ kind, text }: Beat, columns: number): Line[] {
  if (kind === "step") return [[], ...wrap(text, columns)];
  const rows = wrap(text, columns - 4, kind === "quote" ? "info" : "dim");
  const mark = (at: number) => (kind === "quote" ? span("│", "faint") : span(at ? " " : "✓", "good"));
  return rows.map((row, at) => [gap(2), mark(at), gap(), ...row]);
}

const printBeat = (beat: Beat) => print(beatLines(beat, process.stdout.columns || 100));

/** Leaving the overlay ends the story wherever it is. */
async function playInOverlay(stage: Stage): Promise<void> {
  const { runOverlay } = await import("../../tui/overlay.ts");
  const listing = await (await connect()).call("threads.list", { all: true, allRepos: true });
  const told = [OPENING];
  endProgress();
  await new Promise<void>((resolve, reject) => {
    const onStart = (narrate: (text: (columns: number) => Line[]) => void) => {
      const show = (beats: Beat[]) => narrate((columns) => beats.flatMap((beat) => beatLines(beat, columns)));
      const tell = (beat: Beat) => {
        told.push(beat);
        show([...told]);
        return sleep(READING_MS[beat.kind]);
      };
      const end: Beat = {
        kind: "step",
        text: "That was a cascade. Look around (d shows a diff), or press q.",
      };
      playStory(stage, tell).then(() => show([...told, end]), reject);
    };
    runOverlay(listing, { onStart }).then(resolve, reject);
  });
  told.forEach(printBeat);
}

export class Demo extends KikiCommand {
  static override paths = [["demo"]];
  static override usage = help({
    category: "Start",
    description: "Watch a child thread follow its parent, in a scratch repo.",
    details: `The agents are scripted, so it needs no account. It touches nothing of yours, and removes what it
      made. In a terminal it shows the overlay; without one it prints each step and what it checked.`,
    examples: [["See a cascade", "kk demo"]],
  });

  async run() {
    await Promise.all([requireTool(run, "jj"), requireTool(run, "tmux")]);
    progress("making a scratch repo");
    const stage = new Stage();
    await makeRepo(stage);
    if (process.stdin.isTTY && process.stdout.columns >= OVERLAY_COLUMNS) await playInOverlay(stage);
    else {
      printBeat(OPENING);
      await playStory(stage, async (beat) => printBeat(beat));
      print(`\n${await stage.kk("log")}`);
    }
    return { text: `\n${CLOSING}` };
  }
}

/** What the demo puts on its PATH as `claude`. */
export class DemoAgent extends KikiCommand {
  static override paths = [["demo", "agent"]];

  socket = Option.String();
  harnessArgs = Option.Rest();

  run() {
    return runPuppet(this.socket, this.harnessArgs);
  }
}
