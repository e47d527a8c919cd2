import { rm } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { harnessNamed } from "../../adapters/harnesses/index.ts";
import { Inbox } from "../../adapters/inbox/inbox.ts";
import { installHook } from "../../adapters/inbox/install.ts";
import { joinLetters } from "../../model/agent/replies.ts";
import { briefing } from "../../model/agent/texts.ts";
import { isNote, startTracking } from "../../model/agent/tracking.ts";
import type { Thread } from "../../model/thread.ts";
import type { LaunchOptions, Readiness } from "./contract.ts";
import { type Desk, occupantOf } from "./desk.ts";
import { Run } from "./run.ts";

/** The status of a program whose pane was taken from it. */
export const HUNG_UP = 129;

const SCREEN_LINES = 60;
const SCREEN_POLL_MS = 300;
const QUESTION_POLL_MS = 2000;
/** A harness that says nothing for this long is taken to wait on a question that kiki does not know. */
const SILENCE_MS = 30_000;
/** A program that fails within this time never started. */
const FALSE_START_MS = 250;
/** A first prompt that fires no hook in this time was a command of the harness's own. */
const FIRST_PROMPT_MS = 30_000;

export interface Relaunch extends LaunchOptions {
  /** The letters that make up the first input. */
  carries?: "messages" | "everything";
}

async function startRun(desk: Desk, thread: Thread, options: Relaunch): Promise<void> {
  const { world, db, parts, repo } = desk.context;
  const { env, resume, carries } = options;
  const harness = harnessNamed(thread.harness);
  const occupant = occupantOf(thread);
  harness.check(thread.harnessArgs, env, thread.workspace);

  // A program has no hook that could bring it a note later.
  const everything = carries === "everything" || occupant === "program";
  const carried = desk.post(false).letters.filter(({ id }) => everything || (carries && !isNote(id)));
  const prompt =
    joinLetters([...carried, ...(options.prompt ? [{ text: options.prompt }] : [])]) || undefined;
  const conversation = resume ? (desk.run?.tracking.conversation ?? desk.record.conversation) : null;
  const parent = thread.follows?.state === "live" ? await db.findThread(thread.follows.parentId) : null;

  const number = desk.record.run + 1;
  const inbox = new Inbox(desk.runFolder(number));
  inbox.create();
  const launch = await harness.prepare({
    inbox: inbox.folder,
    hook: harness.live ? [installHook(world.home), inbox.folder] : [],
    workspace: thread.workspace,
    mainCheckout: repo.root,
    args: thread.harnessArgs,
    env,
    briefing: briefing(thread.name, parent?.name ?? null),
    prompt,
    resume: conversation ?? undefined,
  });
  const tracking = startTracking({
    hasHooks: harness.live !== undefined,
    turnsOnly: !harness.boundaries.includes("after-batch"),
    conversation,
    firstInput: prompt && occupant !== "person" ? carried.map(({ id }) => id) : null,
  });
  const post = { ...desk.post(), letters: [] };
  const run = new Run(inbox, { harness: harness.name, revision: 0, offset: 0, tracking, post }, desk.changed);
  run.setPost(desk.post());
  if (occupant === "program") run.apply({ type: "first-input-taken" });
  inbox.save("checkpoint", run.checkpoint);

  // Two runs must never overlap: only the newer one's calls would be seen.
  if (desk.run?.running) await parts.lifecycle.stopProgram();
  await desk.patch({ run: number, conversation, turnsEndedInRun: 0 });
  desk.run?.stopWatching();
  Object.assign(desk, { run, question: false, callerEnv: env });
  run.setPost(desk.post());
  desk.changed();
  // The last run's pane may still be logging its exit there. What that leaves goes at the next launch.
  for (const earlier of [number - 2, number - 1])
    await rm(desk.runFolder(earlier), { recursive: true, force: true }).catch(() => {});

  const isAgent = occupant !== "person";
  const program = {
    ...launch,
    env: { ...launch.env, ...(isAgent && { KIKI_THREAD: thread.id }) },
    afterExit: inbox.exitScript(),
  };
  await parts.lifecycle.startProgram(program, { callerEnv: env, isAgent }).catch((error) => {
    run.apply({ type: "exited", code: HUNG_UP });
    throw error;
  });
}

/** Starts a harness, and follows it until it is ready. */
export class Launcher {
  private readiness: Promise<Readiness> = Promise.resolve("ready");

  constructor(private readonly desk: Desk) {}

  async launch(options: Relaunch): Promise<void> {
    const { desk } = this;
    desk.launches++;
    try {
      // As a step, so that no program starts while files move.
      await desk.context.step(async () => {
        await desk.reload();
        const thread = desk.thread ?? (await desk.context.thread());
        const hasInput = options.prompt || (options.carries && desk.messages.some(({ wakes }) => wakes));
        if (occupantOf(thread) === "program" && options.resume && !hasInput) {
          if (desk.run?.running) await desk.context.parts.lifecycle.stopProgram();
          return desk.run?.apply({ type: "exited", code: HUNG_UP });
        }
        await startRun(desk, thread, options);
        this.follow();
      });
    } finally {
      desk.launches--;
      desk.changed();
    }
  }

  awaitReady(): Promise<Readiness> {
    return this.readiness;
  }

  /** Also for a run that was still starting when the daemon stopped. */
  follow(): void {
    const { run } = this.desk;
    if (!run) return;
    this.readiness = new Promise((settle) => {
      const following = run.live ? this.followStart(run, settle) : this.followProgram(run, settle);
      following.catch((error) => {
        this.desk.context.world.log("the agent's start could not be followed", error);
        settle("ready");
      });
    });
  }

  private async followProgram(run: Run, settle: (readiness: Readiness) => void): Promise<void> {
    if (this.desk.occupant === "program")
      await this.desk.until(() => !run.running, AbortSignal.timeout(FALSE_START_MS));
    const { exitCode } = run.tracking;
    settle(exitCode ? { exited: exitCode } : "ready");
  }

  private async followStart(run: Run, settle: (readiness: Readiness) => void): Promise<void> {
    const { desk } = this;
    const isOver = () => desk.run !== run || !run.running || run.tracking.ready;
    const startedMs = Date.now();
    while (!isOver()) {
      await desk.until(isOver, AbortSignal.timeout(desk.question ? QUESTION_POLL_MS : SCREEN_POLL_MS));
      const lines = isOver()
        ? []
        : await desk.context.parts.lifecycle.lastLines(SCREEN_LINES).catch(() => []);
      if (isOver()) break;
      const shown = run.live?.readScreen(lines.join("\n"));
      // With a prompt, a hook will tell.
      if (shown === "ready" && run.tracking.firstInput === null) run.apply({ type: "ready" });
      const question = shown === "question" || (!run.tracking.ready && Date.now() > startedMs + SILENCE_MS);
      desk.question = question;
      desk.changed();
      if (question) settle("blocked");
    }
    if (desk.run === run) desk.question = false;
    desk.changed();
    const { exitCode, ready } = run.tracking;
    settle(exitCode === null || ready ? "ready" : { exited: exitCode });

    if (run.tracking.firstInput === null) return;
    await sleep(FIRST_PROMPT_MS, undefined, { ref: false });
    if (run.tracking.firstInput !== null) run.apply({ type: "first-input-taken" });
    desk.changed();
  }
}
