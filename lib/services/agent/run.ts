import { type FSWatcher, watch } from "node:fs";
import { harnessNamed } from "../../adapters/harnesses/index.ts";
import { type Checkpoint, Inbox } from "../../adapters/inbox/inbox.ts";
import { advance, type Input } from "../../model/agent/advance.ts";
import { isAtRest } from "../../model/agent/boundaries.ts";
import { lettersOf, type Post } from "../../model/agent/replies.ts";
import { isNote, type Tracking } from "../../model/agent/tracking.ts";
import { MAIN } from "../../model/hook-events.ts";
import type { AgentHandle, LiveAgent } from "../../ports/harness.ts";

/** For a change that no watcher reported. It runs only while the agent does. */
const SAFETY_MS = 3000;

function tryWatch(path: string | null, onChange: () => void): FSWatcher | undefined {
  try {
    return path === null ? undefined : watch(path, onChange).on("error", () => {});
  } catch {
    // It does not exist yet, or the system has no watches left: the safety timer stands in.
    return undefined;
  }
}

/** The daemon's side of one run of a harness: its inbox, and what that adds up to. */
export class Run {
  readonly live: LiveAgent | undefined;
  /** The harness's own record says that it is running. */
  recordBusy = false;
  private saved: Checkpoint;
  private used: string[] = [];
  private logWatcher: FSWatcher | undefined;
  private recordWatcher: { folder: string; watcher: FSWatcher } | undefined;
  private safety: NodeJS.Timeout | undefined;

  constructor(
    readonly inbox: Inbox,
    private current: Checkpoint,
    private readonly onChange: () => void,
  ) {
    this.saved = current;
    this.live = harnessNamed(current.harness).live;
  }

  get checkpoint(): Checkpoint {
    return this.current;
  }

  get tracking(): Tracking {
    return this.current.tracking;
  }

  get post(): Post {
    return this.current.post;
  }

  get running(): boolean {
    return this.tracking.exitCode === null;
  }

  apply(input: Input | Input[]): void {
    const inputs = [input].flat();
    if (inputs.length > 0) this.current = { ...this.current, tracking: advance(this.tracking, inputs) };
  }

  setPost(post: Post): void {
    if (JSON.stringify(post) === JSON.stringify(this.post)) return;
    const ids = post.letters.map(({ id }) => id);
    this.current = { ...this.current, post };
    this.apply({ type: "letters", notes: ids.filter(isNote), messages: ids.filter((id) => !isNote(id)) });
  }

  handle(agent = MAIN): AgentHandle | null {
    const { conversation, agents } = this.tracking;
    const transcript = agent === MAIN ? conversation?.transcript : agents[agent]?.transcript;
    const { folder: inbox } = this.inbox;
    return (
      conversation && { inbox, agent, conversation: { id: conversation.id, transcript: transcript ?? null } }
    );
  }

  /** Takes in the log, then the harness's own record and transcript. */
  catchUp(): void {
    this.watch();
    const { inputs, offset, used } = this.inbox.read(this.current.offset, this.live?.dialect);
    if (offset !== this.current.offset) this.current = { ...this.current, offset };
    this.used = this.used.concat(used);
    this.apply(inputs);
    this.watch();
    if (this.running) for (const agent of Object.keys(this.tracking.agents)) this.readRecord(agent);
    for (const agent of Object.keys(this.tracking.agents)) this.confirmDoubted(agent);
  }

  save(): void {
    if (this.current === this.saved) return;
    this.current = { ...this.current, revision: this.current.revision + 1 };
    this.inbox.save("checkpoint", this.current);
    this.saved = this.current;
    this.inbox.discard(this.used.splice(0));
  }

  stopWatching(): void {
    this.logWatcher?.close();
    this.recordWatcher?.watcher.close();
    clearInterval(this.safety);
    this.logWatcher = this.recordWatcher = this.safety = undefined;
  }

  private readRecord(agent: string): void {
    const handle = agent === MAIN && isAtRest(this.tracking) ? null : this.handle(agent);
    const activity = handle && this.live?.activity(handle);
    if (agent === MAIN) this.recordBusy = activity?.state === "busy";
    if (activity?.state === "idle")
      this.apply({ type: "idle", agent, sinceMs: activity.sinceMs, error: activity.error });
  }

  private confirmDoubted(key: string): void {
    const [agent, handle] = [this.tracking.agents[key], this.handle(key)];
    if (!agent || !handle) return;
    const letters = lettersOf(this.post)
      .filter(
        ({ id, text }) => agent.doubted.includes(id) && this.live?.received(handle, text, agent.toldAtMs),
      )
      .map(({ id }) => id);
    if (letters.length > 0) this.apply({ type: "received", agent: key, letters });
  }

  /** An agent at rest costs one watch, and an exited one nothing. */
  private watch(): void {
    if (!this.running) {
      this.stopWatching();
      return;
    }
    this.logWatcher ??= tryWatch(this.inbox.log, this.onChange);
    const busy = this.live !== undefined && !isAtRest(this.tracking);
    const handle = busy ? this.handle() : null;
    const folder = (handle && this.live?.recordFolder(handle)) ?? null;
    if (folder !== (this.recordWatcher?.folder ?? null)) {
      this.recordWatcher?.watcher.close();
      const watcher = tryWatch(folder, this.onChange);
      this.recordWatcher = folder && watcher ? { folder, watcher } : undefined;
    }
    if (busy || !this.logWatcher) this.safety ??= setInterval(this.onChange, SAFETY_MS);
    else this.safety = void clearInterval(this.safety);
  }
}

export function openRun(folder: string, onChange: () => void): Run | null {
  const inbox = new Inbox(folder);
  const checkpoint = inbox.load("checkpoint");
  return checkpoint && new Run(inbox, checkpoint, onChange);
}
