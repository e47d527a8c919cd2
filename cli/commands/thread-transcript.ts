import { counted } from "../../lib/model/text.ts";
import { flag, help, jsonFlag, Option, textOption } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";
import { remark, warn } from "../output.ts";
import { transcriptText } from "../transcript.ts";

export class ThreadTranscript extends DaemonCommand {
  static override paths = [["thread", "transcript"]];
  static override usage = help({
    category: "Threads",
    description: "Print what the person, the agent and kiki said in a thread.",
    details: `Each entry is tied to the change that was \`@\` when it was said; name a change to see only its entries.

      The transcript of a thread that you are not in needs an approval.`,
    examples: [
      ["The last ten entries of this thread", "kk thread transcript --recent 10"],
      ["Where auth spoke of tokens", 'kk thread transcript auth --search "refresh token"'],
      ["What led to auth's latest commit", "kk thread transcript auth @-"],
    ],
  });

  thread = Option.String({ required: false });
  change = Option.String({ required: false });
  search = textOption("--search", "words", "Only entries with a word that starts with each of these.");
  recent = textOption("--recent", "n", "Only the last n entries.");
  range = textOption(
    "--range",
    "a..b",
    "Only entries of the changes after a, up to b; or, with numbers, entries a to b.",
  );
  withoutKiki = flag("--no-synthesized", "Leave out what kiki itself told the agent.");
  override json = jsonFlag();

  private rangeEnds(): [string, string] | undefined {
    if (this.range === undefined) return undefined;
    const [from, to, extra] = this.range.split("..");
    if (from === undefined || to === undefined || extra !== undefined) {
      throw this.usageError(`--range takes a..b, not "${this.range}"`);
    }
    return [from, to];
  }

  async run() {
    const onlyChange = this.change === undefined && /^@-*$/.test(this.thread ?? "");
    const [thread, change] = onlyChange ? [undefined, this.thread] : [this.thread, this.change];
    const range = this.rangeEnds();
    if (range && change) throw this.usageError("give a change or --range, not both");
    const filters = { change, range, search: this.search, recent: this.number("--recent", this.recent) };
    const { entries, skipped } = await this.call("transcript.read", {
      thread,
      ...filters,
      withoutKiki: this.withoutKiki,
    });

    if (skipped > 0)
      warn(`skipped ${counted(skipped, "line")} of the agent's record that kiki could not read`);
    if (this.json) return { json: entries };
    if (entries.length > 0) return { text: transcriptText(entries) };
    return remark(
      Object.values(filters).some((filter) => filter !== undefined) ? "no entry matches" : "nothing said yet",
    );
  }
}
