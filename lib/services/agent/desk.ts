import { join } from "node:path";
import { harnessNamed } from "../../adapters/harnesses/index.ts";
import { loadConfig } from "../../config/load.ts";
import type { Config } from "../../config/schema.ts";
import { type AgentRecord, lettersFor, type Message, NO_AGENT } from "../../model/agent/record.ts";
import type { Post } from "../../model/agent/replies.ts";
import type { Occupant } from "../../model/agent/state.ts";
import { type Backlog, backlogOf } from "../../model/cascade/intent.ts";
import { repoPaths } from "../../model/home.ts";
import type { NotificationKind } from "../../model/notification.ts";
import { singleFlight } from "../../model/single-flight.ts";
import { type Thread, takesCascades } from "../../model/thread.ts";
import type { ThreadContext } from "../controller-contract.ts";
import { openRun, type Run } from "./run.ts";

export function occupantOf({ harness: name, harnessArgs }: Thread): Occupant {
  const harness = harnessNamed(name);
  return harness.live ? "hooks" : harness.endsTurnByExit?.(harnessArgs) ? "program" : "person";
}

/** What the pieces of a thread's agent part share: the stored facts as last read, and the present run. */
export class Desk {
  thread: Thread | null = null;
  record: AgentRecord = NO_AGENT;
  backlog: Backlog = backlogOf([]);
  messages: Message[] = [];
  /** Null if no harness has been started, or its inbox is gone. */
  run: Run | null = null;
  /** Launches that are under way, from the stop of the old run on. */
  launches = 0;
  /** The harness shows a question of its own. */
  question = false;
  private settings: Config["cascade"] | null = null;
  private readonly listeners = new Set<() => void>();

  constructor(readonly context: ThreadContext) {}

  /** Reads the stored facts again. */
  readonly reload = singleFlight(async () => {
    const { db, parts, threadId } = this.context;
    const [thread, messages, backlog, record] = await Promise.all([
      db.findThread(threadId),
      db.queuedMessages(threadId),
      parts.cascade.backlog(),
      this.thread ? null : db.agentRecord(threadId),
    ]);
    Object.assign(this, { thread, messages, backlog, settings: null });
    if (record) {
      this.record = record;
      this.run?.stopWatching();
      this.run = openRun(this.runFolder(record.run), this.changed);
    }
    // Events that came before a note must not count as having read it.
    this.run?.catchUp();
    this.run?.setPost(this.post());
    this.changed();
  });

  /** Takes in the inbox, and lets every listener act on it. */
  readonly changed = (): void => {
    for (const listener of [() => this.run?.catchUp(), ...this.listeners]) {
      try {
        listener();
      } catch (error) {
        this.context.world.log("the agent's inbox could not be followed", error);
      }
    }
  };

  onChange(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Resolves when `condition` holds, or `signal` aborts. */
  until(condition: () => boolean, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const check = () => {
        if (!condition() && !signal?.aborted) return;
        stop();
        signal?.removeEventListener("abort", check);
        resolve();
      };
      const stop = this.onChange(check);
      signal?.addEventListener("abort", check);
      check();
    });
  }

  async patch(patch: Partial<AgentRecord>): Promise<void> {
    await this.context.db.patchAgent(this.context.threadId, patch);
    this.record = { ...this.record, ...patch };
  }

  get occupant(): Occupant {
    return this.thread ? occupantOf(this.thread) : "person";
  }

  /** Whether kiki may move the thread's files and start its agent. */
  get inService(): boolean {
    return this.thread !== null && takesCascades(this.thread);
  }

  get cascade(): Config["cascade"] {
    const { world, repo } = this.context;
    this.settings ??= loadConfig({ home: world.home, repo, env: this.callerEnv }).config.cascade;
    return this.settings;
  }

  /** The environment that the agent was started with, for its KIKI_* settings. */
  callerEnv: Record<string, string> | undefined;

  get paused(): boolean {
    return this.backlog.conflict !== null && this.cascade.on_conflict === "pause";
  }

  post(framed = true): Post {
    const live = this.thread ? harnessNamed(this.thread.harness).live : undefined;
    const paused = live !== undefined && this.paused;
    const letters = lettersFor(this.backlog, this.messages, { paused, framed });
    return { letters, paused, answerLimit: live?.dialect.answerLimit ?? 0 };
  }

  runFolder(run: number): string {
    const { world, repo, threadId } = this.context;
    return join(repoPaths(world.home, repo.id).harness(threadId), `run-${run}`);
  }

  notify(kind: NotificationKind, what: string, body: string): void {
    const { world, repo, threadId } = this.context;
    const title = `${repo.name}/${this.thread?.name} ${what}`;
    world.emit("notification", { kind, repoId: repo.id, threadId, title, body });
  }
}
