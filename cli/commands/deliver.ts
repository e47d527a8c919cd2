import { resolve } from "node:path";
import { readTextFile } from "../../lib/adapters/text-file.ts";
import { KikiError } from "../../lib/model/errors.ts";
import { flag, help, jsonFlag, listOption, Option, textOption, toggle } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";
import { FollowingCommand, shown } from "../deliver/following.ts";
import { ask, canAsk } from "../prompt.ts";

export class Deliver extends FollowingCommand {
  static override paths = [["deliver"]];
  static override usage = help({
    category: "Ship",
    description: "Ship an epic as gated briefs, each in a thread of its own.",
    details: `A model splits the epic into briefs, a lint and a second model check them, and you approve the plan. Each brief then lands on the target once its gate passes there. Nothing is pushed.

      Exits 0 when the run is done, and 3 when it needs a person. Ctrl-C leaves it going.`,
    examples: [
      ["Split an epic and ship it", "kk deliver epic.md --decompose"],
      ["Give it whole to one agent", "kk deliver epic.md --direct --gate 'npm test'"],
      ["Ship your own briefs onto the trunk", "kk deliver --manifest briefs.yaml --no-review --onto main"],
    ],
  });

  epic = Option.String({ required: false });
  direct = flag("--direct", "Implement the epic in one thread.");
  decompose = flag("--decompose", "Split the epic into briefs.");
  gate = textOption("--gate", "command", "With --direct: it must fail before the work, and pass after it.");
  manifest = textOption("--manifest", "file", "Start from your own manifest. The epic is then optional.");
  review = toggle("--review", "Have a model review the manifest. On by default.");
  mode = textOption("--mode", "mode", "staged stops after each stage; one-shot only for the approval.");
  harness = textOption("--harness", "name", "Who makes the briefs: claude-code, codex or shell.");
  harnessArgs = listOption("--harness-arg", "arg", "An argument for the harness. Repeatable.");
  parallel = textOption("--parallel", "n", "How many briefs are made at once.");
  onto = textOption(
    "--onto",
    "bookmark",
    "Where briefs land. Default: a new bookmark, started at the trunk.",
  );

  async run() {
    const mode = this.choice("--mode", this.mode, ["staged", "one-shot"]);
    const parallel = this.number("--parallel", this.parallel);
    if (parallel === 0) throw this.usageError("--parallel takes 1 or more");
    const attended = await canAsk();
    const from = await this.#startingPoint(attended);
    if (this.gate !== undefined && (from !== "direct" || !this.gate.trim())) {
      throw this.usageError(
        "--gate takes a command, and goes with --direct; a manifest has a gate for each brief",
      );
    }
    const { epic, manifest, gate, review, harness, harnessArgs, onto } = this;
    const paths = { epic: epic && resolve(epic), manifest: manifest && resolve(manifest) };
    const request = { from, ...paths, gate, review, mode, harness, harnessArgs, parallel, onto, attended };
    return this.follow(await this.call("deliver.start", request));
  }

  async #startingPoint(attended: boolean): Promise<"direct" | "epic" | "manifest"> {
    if ([this.direct, this.decompose, this.manifest].filter(Boolean).length > 1) {
      throw this.usageError("give only one of --direct, --decompose and --manifest");
    }
    if (this.manifest) return "manifest";
    if (!this.epic) throw this.usageError("name an epic's file, or give --manifest");
    readTextFile(this.epic, "epic");
    if (this.direct) return "direct";
    if (this.decompose) return "epic";
    if (!attended)
      throw new KikiError(
        "usage",
        "kiki does not choose how to build an epic",
        "add --direct or --decompose",
      );
    const answer = await ask(
      "Implement it directly in one thread (i), or decompose it into briefs (d)? [i/d]",
    );
    if (/^(i|implement|direct(ly)?)$/i.test(answer)) return "direct";
    if (/^(d|decompose)$/i.test(answer)) return "epic";
    throw new KikiError("usage", "nothing was chosen", "answer i or d, or add --direct or --decompose");
  }
}

export class DeliverStatus extends DaemonCommand {
  static override paths = [["deliver", "status"]];
  static override usage = help({
    category: "Ship",
    description: "Show a delivery and its briefs.",
    examples: [["Show the latest run", "kk deliver status"]],
  });

  id = Option.String({ required: false });
  override json = jsonFlag();

  async run() {
    return shown(await this.call("deliver.status", { run: this.id }));
  }
}

export class DeliverResume extends FollowingCommand {
  static override paths = [["deliver", "resume"]];
  static override usage = help({
    category: "Ship",
    description: "Go on with a delivery that is paused or needs a person.",
    details:
      "If you have edited the manifest, it is linted, reviewed and approved again. Shipped briefs stay shipped.",
    examples: [["Go on with the latest run", "kk deliver resume"]],
  });

  id = Option.String({ required: false });
  review = toggle("--review", "--no-review takes the manifest without the reviewer's consent.");

  async run() {
    const attended = await canAsk();
    return this.follow(await this.call("deliver.resume", { run: this.id, review: this.review, attended }));
  }
}

export class DeliverCancel extends DaemonCommand {
  static override paths = [["deliver", "cancel"]];
  static override usage = help({
    category: "Ship",
    description: "Stop a delivery, keeping all its work.",
    details: "Shipped commits stay on the target. The other briefs' threads stay open, as ordinary threads.",
    examples: [["Stop the latest run", "kk deliver cancel"]],
  });

  id = Option.String({ required: false });
  override json = jsonFlag();

  async run() {
    return shown(await this.call("deliver.cancel", { run: this.id }));
  }
}
