import * as v from "valibot";
import type { ThreadSummary } from "../../lib/model/summary.ts";
import { method, returns } from "../method.ts";

export interface SyncResult {
  outcome: "in sync" | "updated" | "queued" | "waiting" | "conflicted";
  note: string | null;
  thread: ThreadSummary;
}

const thread = v.optional(v.string());

export const cascadeMethods = {
  "thread.sync": method({
    input: v.object({ thread }),
    output: returns<SyncResult>(),
    target: "thread",
    server: "controller",
    user: "allowed",
    agent: "own-thread",
  }),
  /** Fetches, moves the root of the thread's stack onto the trunk's tip, then syncs the thread. */
  "thread.syncTrunk": method({
    input: v.object({ thread }),
    output: returns<SyncResult>(),
    target: "thread",
    server: "coordinator",
    user: "allowed",
    agent: "proposal",
    proposal: () => ["Fetches, then moves the root of this thread's stack onto the trunk's tip."],
  }),
  "thread.detach": method({
    input: v.object({ thread }),
    output: returns<ThreadSummary>(),
    target: "thread",
    server: "coordinator",
    user: "approval-if-planned",
    agent: "proposal",
    proposal: () => ["The thread stops following its parent."],
  }),
  "thread.follow": method({
    input: v.object({ thread, parent: v.string() }),
    output: returns<ThreadSummary>(),
    target: "thread",
    server: "coordinator",
    user: "allowed",
    agent: "proposal",
    summary: ({ parent }) => parent,
    proposal: ({ parent }) => [`The thread's own commits move onto ${parent}, which it then follows.`],
  }),
};
