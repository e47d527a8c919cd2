import { resolve } from "node:path";
import { EXIT_CODES, errorData, KikiError } from "../../lib/model/errors.ts";
import { shellQuote } from "../../lib/model/text.ts";
import { bold, gap, type Line, span } from "../../lib/view/line.ts";
import type { Repairs } from "../../wire/methods/threads.ts";
import { flag, help, jsonFlag, Option, textOption } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";
import { print, showError } from "../output.ts";
import { showRemarks } from "../remarks.ts";

/** Agents that start at once after a reboot. */
const AT_ONCE = 4;

function listing({ repo, name, plans }: Repairs): Line[] {
  const width = Math.max(...plans.map((plan) => plan.name.length)) + 2;
  return [
    [bold(`${repo}/${name}`)],
    ...plans.flatMap(({ name, problem, effect, destructive }, at) => [
      ...(problem === plans[at - 1]?.problem ? [] : [[gap(2), span(problem, "warn")]]),
      [gap(4), bold(name.padEnd(width)), span(effect), span(destructive ? " Asks first." : "", "dim")],
    ]),
  ];
}

export class Repair extends DaemonCommand {
  static override paths = [["repair"]];
  static override usage = help({
    category: "Upkeep",
    description: "Show what is wrong with a thread, and mend it with a named plan.",
    details: `
      Without --apply nothing changes, and the exit code is 3 if anything needs repair. A plan that deletes or rewrites asks first, and one that no longer fits is refused.`,
    examples: [
      ["See what disagrees, and the plans", "kk repair auth"],
      ["Apply one", "kk repair auth --apply restore-bookmark"],
      ["Bring every agent back after a reboot", "kk repair --all --apply restart-session"],
    ],
  });

  thread = Option.String({ required: false });
  all = flag("--all", "Every open thread of every repo.");
  apply = textOption("--apply", "plan", "Carry out the plan of this name.");
  directory = textOption("--path", "directory", "Where the workspace is now, for a plan that adopts it.");
  override json = jsonFlag();

  /** The threads to which the plan has been applied. */
  readonly #applied: { thread: string; plan: string }[] = [];

  async #applyTo(thread: string, label: string, plan: string): Promise<void> {
    const path = this.directory === undefined ? undefined : resolve(this.directory);
    const remarks = await this.call("repair.apply", { thread, plan, path });
    this.#applied.push({ thread: label, plan });
    if (!this.json) print(`${label}: applied ${plan}`);
    showRemarks(remarks);
  }

  /** One that fails does not hold up the rest. */
  async #applyToEach(threads: Repairs[], plan: string): Promise<number> {
    const queue = [...threads];
    let exit = 0;
    const work = async () => {
      for (let next = queue.shift(); next; next = queue.shift()) {
        const label = `${next.repo}/${next.name}`;
        await this.#applyTo(next.id, label, plan).catch((thrown) => {
          const error = errorData(thrown);
          showError({ ...error, message: `${label}: ${error.message}` });
          exit = EXIT_CODES[error.kind];
        });
      }
    };
    await Promise.all(Array.from({ length: plan === "restart-session" ? AT_ONCE : 1 }, work));
    return exit;
  }

  async run() {
    const { thread, apply } = this;
    if (this.all && thread !== undefined) throw this.usageError("--all does not go with a thread's name");
    if (apply !== undefined && thread !== undefined) {
      await this.#applyTo(thread, thread, apply);
      return { json: this.#applied };
    }
    const looked = this.all
      ? await this.call("repair.listAll", {})
      : await this.call("repair.list", { thread });
    const broken = looked.filter(({ plans }) => plans.length > 0);
    if (apply === undefined) {
      const [first, another] = broken;
      if (!first) return { json: [], text: "nothing needs repair" };
      const next = [
        span("apply one with: ", "dim"),
        span(`kk repair ${another ? "<thread>" : shellQuote(first.name)} --apply <plan>`),
      ];
      return { json: broken, text: [...broken.flatMap(listing), [], next], exit: EXIT_CODES["needs-person"] };
    }
    const fitting = broken.filter(({ plans }) => plans.some(({ name }) => name === apply));
    if (fitting.length === 0 && this.all && broken.length === 0)
      return { json: [], text: "nothing needs repair" };
    if (fitting.length === 0)
      throw new KikiError(
        "refused",
        `${apply} fits no thread`,
        `run \`kk repair${this.all ? " --all" : ""}\` to see the plans`,
      );
    if (fitting.length > 1 && !this.all) {
      throw this.usageError(
        `${apply} fits ${fitting.map(({ name }) => name).join(", ")}: name one, or pass --all`,
      );
    }
    const exit = await this.#applyToEach(fitting, apply);
    return { json: this.#applied, exit };
  }
}
