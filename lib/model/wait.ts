import type { ThreadSummary } from "./summary.ts";

export const WAIT_GOALS = ["idle", "in-sync"] as const;
export type WaitGoal = (typeof WAIT_GOALS)[number];

export type WaitVerdict = "reached" | "needs-person" | "not-yet";

export function waitVerdict(thread: ThreadSummary, goal: WaitGoal, needsPerson: boolean): WaitVerdict {
  if (goal === "in-sync" && thread.cascade === "in sync") return "reached";
  if (needsPerson) return "needs-person";
  const isResting = thread.lifecycle !== "Creating" && thread.agent !== "working";
  return goal === "idle" && isResting ? "reached" : "not-yet";
}
