import type { WireEvents } from "../../wire/events.ts";
import type { Thread } from "../model/thread.ts";

interface AboutThread {
  repoId: string;
  threadId: string;
}

/** Everything that actors tell each other. */
export interface Events extends WireEvents {
  /** All that one transaction did to thread records, before any other news of it. Null is a deletion. */
  "threads.written": { repoId: string; threadIds: string[]; written: Map<string, Thread | null> };
  /** The thread's record was added, changed or deleted. */
  "thread.changed": AboutThread;
  /** A share of its summary changed, such as its agent's state. */
  "status.changed": AboutThread;
  "intents.changed": AboutThread;
  /** jj's op log moved on. `watcher.view` has the new view. */
  "view.changed": { repoId: string };
  /** The harness's record of a thread's conversation is at a new path, or has grown. */
  "transcript.located": AboutThread & { path: string };
  /** A thread's agent ended a turn, and its edits are recorded. */
  "turn.ended": AboutThread;
  /** A workspace's directory waits to be deleted. */
  "trash.filled": { repoId: string };
  /** A user's `kk` has supplied an environment, the first since the daemon started. */
  "environment.supplied": Record<string, never>;
  /** Whether any client is subscribed to summaries. */
  "audience.changed": { present: boolean };
  "call.progress": { callId: string; step: string };
  "call.abandoned": { callId: string };
  "actor.stopped": { actor: string };
}

export type Emit = <Name extends keyof Events>(name: Name, payload: Events[Name]) => void;
