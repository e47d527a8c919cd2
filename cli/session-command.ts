import { isatty } from "node:tty";
import { shellQuote } from "../lib/model/text.ts";
import type { ThreadOutcome } from "../wire/methods/threads.ts";
import type { Outcome } from "./command.ts";
import { DaemonCommand } from "./daemon-command.ts";
import { endProgress, print } from "./output.ts";
import { showRemarks } from "./remarks.ts";

/** A command that may start a thread's session, and take the terminal there. */
export abstract class SessionCommand extends DaemonCommand {
  protected get terminal() {
    const { columns, rows } = isatty(2) ? process.stderr : { columns: 0, rows: 0 };
    return columns && rows ? { columns, rows } : undefined;
  }

  protected async enter({ address }: ThreadOutcome): Promise<void> {
    endProgress();
    (await this.client()).close();
    (await import("./enter.ts")).enterSession(address);
  }

  /** Reports a thread that has just come up and, for a person at a terminal, goes there. */
  protected async arrive(verb: string, outcome: ThreadOutcome, detach: boolean): Promise<Outcome> {
    const { name, follows, workspace } = outcome.thread;
    const text = `${verb} ${name}${follows ? `, following ${follows},` : ""} in ${workspace}`;
    showRemarks(outcome);
    if (detach || this.json || !isatty(0) || !isatty(1)) {
      return { json: outcome.thread, text: `${text}\nenter it with: kk switch ${shellQuote(name)}` };
    }
    print(text);
    await this.enter(outcome);
    return {};
  }
}
