import { KikiError } from "../../lib/model/errors.ts";
import type { ThreadSummary } from "../../lib/model/summary.ts";
import { shellQuote } from "../../lib/model/text.ts";
import { WAIT_GOALS, type WaitGoal, waitVerdict } from "../../lib/model/wait.ts";
import { needsPerson } from "../../lib/view/badges.ts";
import type { Client } from "../../wire/client.ts";
import { subscribe } from "../../wire/subscription.ts";
import { flag, help, jsonFlag, KikiCommand, Option, textOption } from "../command.ts";
import { printJson, progress } from "../output.ts";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

const stateOf = (thread: ThreadSummary, goal: WaitGoal) => (goal === "idle" ? thread.agent : thread.cascade);

function personError(thread: ThreadSummary): KikiError {
  const wait = thread.waits.find((it) => it.needsPerson);
  const trouble = thread.cascade === "conflicted" ? "conflicted" : thread.agent;
  const why = wait?.text ?? (thread.lifecycle === "Active" ? trouble : thread.lifecycle);
  const hint = wait?.hint ?? `run \`kk status ${shellQuote(thread.name)}\``;
  return new KikiError("needs-person", `${thread.name} needs a person: ${why}`, hint);
}

export class Wait extends KikiCommand {
  static override paths = [["wait"]];
  static override usage = help({
    category: "Threads",
    description: "Wait until threads are idle, or in sync.",
    details:
      "Idle includes finished and exited. It exits 3 if a thread needs a person, and 124 on a timeout.",
    examples: [
      ["Until either agent stops, for ten minutes at most", "kk wait auth docs --any --timeout 600"],
    ],
  });

  threads = Option.Rest({ name: "thread", required: 1 });
  goal = textOption("--for", "idle|in-sync", "What to wait for. Default: idle.");
  any = flag("--any", "One of the threads is enough.");
  timeout = textOption("--timeout", "seconds", "Give up after this long.");
  override json = jsonFlag();

  #latest: ThreadSummary[] = [];

  #verdict(thread: ThreadSummary, goal: WaitGoal) {
    return waitVerdict(thread, goal, needsPerson(thread));
  }

  #isOver(threads: ThreadSummary[], goal: WaitGoal): boolean {
    const verdicts = threads.map((thread) => this.#verdict(thread, goal));
    return (
      verdicts.includes("needs-person") ||
      (this.any ? verdicts.includes("reached") : !verdicts.includes("not-yet"))
    );
  }

  /** Resolves when the wait is over or the time is up. */
  #watch(goal: WaitGoal, timeoutMs: number | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      let client: Client | undefined;
      const look = async (through: Client) => {
        const names = this.#latest.length > 0 ? this.#latest.map(({ id }) => id) : this.threads;
        this.#latest = await Promise.all(names.map((thread) => through.call("thread.summary", { thread })));
        if (this.#isOver(this.#latest, goal)) resolve();
      };
      const summaries = ({ repoId, threads }: { repoId: string; threads: ThreadSummary[] }) => {
        const told = this.#latest.map((old) =>
          old.repoId === repoId ? threads.find(({ id }) => id === old.id) : old,
        );
        const present = told.filter((thread) => thread !== undefined);
        if (present.length === told.length) this.#latest = present;
        // An event may be older than the last answer, so it is only a reason to ask again.
        if (present.length === told.length && present.length > 0 && !this.#isOver(present, goal)) return;
        if (client) look(client).catch((error: KikiError) => error.kind === "unavailable" || reject(error));
      };
      const onConnect = async (connected: Client) => {
        client = connected;
        await look(connected);
        // The limit counts from kk's start, but never cuts the first look short.
        if (timeoutMs !== undefined)
          setTimeout(resolve, Math.min(timeoutMs - performance.now(), LONGEST_TIMER_MS));
      };
      subscribe({ on: { summaries }, onConnect }, new AbortController().signal).catch(reject);
    });
  }

  async run() {
    const goal = this.choice("--for", this.goal, WAIT_GOALS) ?? "idle";
    const seconds = this.number("--timeout", this.timeout, { whole: false });
    progress(`waiting for ${this.threads.join(", ")} to be ${goal.replace("-", " ")}`);
    await this.#watch(goal, seconds === undefined ? undefined : seconds * 1000);

    const having = (verdict: string) =>
      this.#latest.filter((thread) => this.#verdict(thread, goal) === verdict);
    const states = (threads: ThreadSummary[]) =>
      threads.map((thread) => `${thread.name} is ${stateOf(thread, goal)}`);
    const reached = having("reached");
    if (this.any ? reached.length > 0 : reached.length === this.#latest.length) {
      return { json: reached, text: states(reached).join("\n") };
    }
    const [stuck] = having("needs-person");
    if (this.json) printJson(this.#latest);
    if (stuck) throw personError(stuck);
    throw new KikiError(
      "timeout",
      `after ${seconds} s, ${states(having("not-yet")).join(", ")}`,
      "run `kk ls`, or wait again",
    );
  }
}
