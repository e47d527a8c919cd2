import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { editFile } from "../../lib/adapters/editor.ts";
import { KikiError } from "../../lib/model/errors.ts";
import { fromEditorText, toEditorText } from "../../lib/model/publish/pull-text.ts";
import type { Draft } from "../../wire/methods/publish.ts";
import { flag, help, jsonFlag, Option, textOption } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";
import { endProgress } from "../output.ts";
import { canAsk } from "../prompt.ts";
import { publishOutcome } from "../publish-result.ts";

export class Publish extends DaemonCommand {
  static override paths = [["publish"]];
  static override usage = help({
    category: "Ship",
    description: "Push a thread and open its pull request, on top of its parent's.",
    details: `
      Ancestors that are not yet published go first. Your editor opens once for each new pull request, and
      then one plan shows every commit that would be pushed. Only those commits go out, whatever the agent
      does meanwhile. Run it again to update the branches.

      With no terminal there is no editor, and the plan waits for \`kk approve\`.`,
    examples: [
      ["Open a draft for this thread", "kk publish"],
      ["Publish it and all on top of it, ready for review", "kk publish --downstack --ready"],
      ["Skip the editor", 'kk publish auth --no-edit -m "Add login"'],
    ],
  });

  thread = Option.String({ required: false });
  ready = flag("--ready", "Open it ready for review, or mark a draft so.");
  downstack = flag("--downstack", "Also publish the threads that follow this one.");
  title = textOption("-m,--message", "title", "The title of this thread's pull request.");
  noEdit = flag("--no-edit", "Skip the editor.");
  refresh = flag("--refresh", "Write the title and body of existing pull requests afresh.");
  override json = jsonFlag();

  async run() {
    const { thread, ready, downstack, refresh } = this;
    let { title } = this;
    if (title?.trim() === "" || title?.trim().includes("\n"))
      throw this.usageError("-m takes a title of one line");
    if (!this.noEdit && !process.env.KIKI_THREAD && (await canAsk())) {
      for (const draft of await this.call("publish.drafts", { thread, downstack, refresh, title })) {
        // From here on the editor's text holds the title.
        if (draft.text.title === title?.trim()) title = undefined;
        await this.edit(draft);
      }
    }
    return publishOutcome(await this.call("thread.publish", { thread, ready, downstack, refresh, title }));
  }

  private async edit({ threadId, name, base, text }: Draft): Promise<void> {
    const folder = mkdtempSync(join(tmpdir(), "kiki-"));
    const file = join(folder, "PULL_REQUEST.md");
    writeFileSync(file, toEditorText(text, `The pull request of ${name}, into ${base}.`));
    endProgress();
    const failure = await editFile(file).catch((error: Error) => error);
    // What was saved is kept even if the editor then failed.
    const written = fromEditorText(readFileSync(file, "utf8"));
    if (written && (!failure || written.title !== text.title || written.body !== text.body)) {
      await this.call("publish.keepText", { thread: threadId, ...written }).catch((error: Error) => {
        throw new KikiError("failed", error.message, `your text is in ${file}; run \`kk publish\` again`);
      });
    }
    rmSync(folder, { recursive: true });
    if (failure) throw failure;
    if (!written) {
      const hint = "run `kk publish` again; what you wrote for other pull requests is kept";
      throw new KikiError("refused", `the text for ${name} is empty, so nothing was published`, hint);
    }
  }
}
