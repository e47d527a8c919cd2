import { fstatSync } from "node:fs";
import { flag, help, jsonFlag, listOption, Option, textOption, toggle } from "../command.ts";
import { SessionCommand } from "../session-command.ts";

/** How long a pipe may stay silent before it is taken for one that a caller merely left open. */
const SILENT_SOCKET_MS = 100;

async function promptOnStdin(always: boolean): Promise<string | undefined> {
  const input = fstatSync(0);
  if (!always && !input.isFile() && !input.isFIFO() && !input.isSocket()) return undefined;
  const giveUp =
    !always && input.isSocket() ? setTimeout(() => process.stdin.destroy(), SILENT_SOCKET_MS) : undefined;
  const chunks: Buffer[] = [];
  process.stdin.on("data", (chunk: Buffer) => {
    clearTimeout(giveUp);
    chunks.push(chunk);
  });
  await new Promise((resolve) => process.stdin.once("end", resolve).once("close", resolve));
  clearTimeout(giveUp);
  return new TextDecoder().decode(Buffer.concat(chunks));
}

export class New extends SessionCommand {
  static override paths = [["new"]];
  static override usage = help({
    category: "Threads",
    description: "Make a thread: a jj workspace, a bookmark, a tmux session and an agent.",
    details: `
      A name is free text. With none, it comes from the prompt. The prompt may also come on stdin.

      A child starts at its parent's work, unrecorded edits included, and keeps up with it. Inside a thread, that thread is the parent unless you say otherwise. Any other thread starts at the trunk's tip.

      The command returns once the agent is ready, or waits on a question. In a terminal it then switches to the thread.`,
    examples: [
      ["Start an agent on a task", 'kk new auth -m "Add password login"'],
      ["Stack a thread on it", "kk new auth-ui --follows auth < task.md"],
      ["A thread for yourself, with no agent", "kk new spike --harness shell"],
    ],
  });

  name = Option.String({ required: false });
  message = textOption("-m,--message", "prompt", "The agent's first prompt; `-` reads it from stdin.");
  follows = textOption("--follows", "parent", "The thread to stack on and keep up with.");
  noFollow = flag("--no-follow", "Start at the trunk, even inside a thread.");
  from = textOption("--from", "rev", "Start at this revision, and follow nothing.");
  harness = textOption("--harness", "name", "claude-code, codex or shell.");
  harnessArgs = listOption("--harness-arg", "arg", "An argument for the harness. Repeat it for more.");
  sidebar = toggle("--sidebar", "Add the sidebar pane; --no-sidebar leaves it out.");
  detach = flag("--detach", "Stay here, and do not switch to the thread.");
  override json = jsonFlag();

  async run() {
    const { name, follows, from, harness, harnessArgs, sidebar, terminal } = this;
    if (follows !== undefined && (this.noFollow || from !== undefined)) {
      throw this.usageError(`--follows does not go with ${from === undefined ? "--no-follow" : "--from"}`);
    }
    const text =
      this.message === undefined || this.message === "-"
        ? await promptOnStdin(this.message === "-")
        : this.message;
    const prompt = text?.trim() ? text : undefined;
    const request = {
      name,
      prompt,
      from,
      harness,
      harnessArgs,
      sidebar,
      terminal,
      follows: this.noFollow ? null : follows,
    };
    return this.arrive("created", await this.call("thread.create", request), this.detach);
  }
}
