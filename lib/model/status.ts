import type { ThreadSummary } from "./summary.ts";

/** One part's share of a thread's summary. Waits add up, and the latest `lastActivity` wins. */
export type StatusShare = Partial<
  Pick<
    ThreadSummary,
    | "agent"
    | "agentSince"
    | "lastActivity"
    | "pr"
    | "remoteUpdatePending"
    | "model"
    | "contextPercent"
    | "waits"
  >
>;
