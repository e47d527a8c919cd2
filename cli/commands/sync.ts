import { plainText } from "../../lib/model/text.ts";
import type { SyncResult } from "../../wire/methods/cascade.ts";
import { flag, help, jsonFlag, Option } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";

function sentence({ outcome, thread }: SyncResult): string {
  const name = plainText(thread.name);
  const waits = thread.waits.map(({ text, hint }) => plainText(hint ? `${text}; run \`${hint}\`` : text));
  const because = waits.length > 0 ? `: ${waits.join("; ")}` : "";
  const sentences = {
    "in sync": `${name} is in sync`,
    updated: `${name} is in sync`,
    queued: `queued: ${name} is updated when this tool call ends`,
    waiting: `${name} is pending${because}`,
    conflicted: `${name} is conflicted${because}`,
  };
  return sentences[outcome];
}

export class Sync extends DaemonCommand {
  static override paths = [["sync"]];
  static override usage = help({
    category: "Cascade",
    description: "Record a thread's edits, and bring it up to date with its parent.",
    details: `
      Says that the thread is between edits. Its edits are recorded, which passes them on to its children. What is pending from its parent is merged into its files, and the note about that is printed.

      If its agent is in a tool call, this waits for the call to end. Exits 3 if the thread is conflicted.
    `,
    examples: [
      ["Sync the thread that you are in", "kk sync"],
      ["Move auth's stack onto the latest trunk", "kk sync auth --trunk"],
    ],
  });

  thread = Option.String({ required: false });
  trunk = flag("--trunk", "Fetch first, and move the root of the stack onto the trunk's tip.");
  override json = jsonFlag();
  protected override asks = false;

  async run() {
    const result = await this.call(this.trunk ? "thread.syncTrunk" : "thread.sync", { thread: this.thread });
    const { outcome, note, thread } = result;
    return {
      json: { ...thread, outcome, note },
      text: [note, sentence(result)].filter(Boolean).join("\n"),
      exit: outcome === "conflicted" ? 3 : 0,
    };
  }
}
