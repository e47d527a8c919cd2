import type { Notification } from "../lib/model/notification.ts";
import type { RepoSummary, ThreadSummary } from "../lib/model/summary.ts";

/** What a client may subscribe to. Events carry no transcript text: that is fetched, under its own rule. */
export interface WireEvents {
  /** One repo's open and closed threads, whenever any of them changes. */
  summaries: { repoId: string; repo: RepoSummary; threads: ThreadSummary[] };
  notification: Notification;
  "repos.changed": Record<string, never>;
  "approvals.changed": { repoId: string | null };
  /** A thread's files were brought up to the commit `to`. One change to a stack has one `cause`. */
  "cascade.materialized": { repoId: string; threadId: string; to: string; conflicted: boolean };
  "transcript.changed": { repoId: string; threadId: string };
  "delivery.changed": { repoId: string; deliveryId: string };
}

export const WIRE_EVENTS = [
  "summaries",
  "notification",
  "repos.changed",
  "approvals.changed",
  "cascade.materialized",
  "transcript.changed",
  "delivery.changed",
] as const satisfies (keyof WireEvents)[];
