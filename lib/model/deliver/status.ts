import type { BriefState, Step } from "./fleet.ts";
import type { Stage, Work } from "./flow.ts";

/** The fields up to `error` are a public contract. */
export interface BriefStatus {
  id: string;
  state: BriefState;
  /** The thread's name. */
  thread: string | null;
  commit: string | null;
  error: string | null;

  next: string | null;
  title: string;
  deps: string[];
  step: Step | null;
  threadId: string | null;
  attempts: number;
  startedAt: string | null;
  shippedAt: string | null;
}

/** What every client shows of a run. The fields up to `briefs` are a public contract. */
export interface DeliveryStatus {
  id: string;
  state: Stage;
  target: string;
  lastError: string | null;
  briefs: BriefStatus[];

  /** What to do about `lastError`. */
  next: string | null;
  name: string;
  epic: string | null;
  manifest: string | null;
  report: string[];
  resumeAt: Work | null;
  planId: string | null;
  waiting: string | null;
  /** The thread that holds the result. */
  thread: string | null;
  createdAt: string;
  endedAt: string | null;
}
