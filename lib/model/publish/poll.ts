import type { Notification } from "../notification.ts";
import type { Publication } from "./publication.ts";
import { isOpen, type PullRequest } from "./pull-request.ts";

const LONGEST_BACK_OFF_MS = 15 * 60_000;

/** The wait before the next poll: doubled by each failure in a row, and never shorter than GitHub asked for. */
export function pollDelayMs(intervalMs: number, failures: number, askedMs = 0): number {
  const backOffMs = Math.min(intervalMs * 2 ** failures, Math.max(intervalMs, LONGEST_BACK_OFF_MS));
  return Math.max(backOffMs, askedMs);
}

/** GitHub closes a pull request whose base branch is deleted. Nobody turned it down. */
export function closedWithItsBase(pull: PullRequest): boolean {
  return pull.state === "closed" && !pull.baseExists;
}

/** What a person should hear about the step from the stored pull request to this one. */
export function pullNews({ pull: before, pushed, ownHeads }: Publication, now: PullRequest) {
  const news: Pick<Notification, "kind" | "body">[] = [];
  const tell = (kind: Notification["kind"], body: string) => news.push({ kind, body });
  if (!before) return news;

  if (isOpen(before) && now.state === "closed" && !closedWithItsBase(now)) {
    tell("pr_closed", `#${now.number} was closed without merging`);
  }
  if (!isOpen(now)) return news;
  if (now.ci === "red" && (before.ci !== "red" || before.head !== now.head)) {
    tell("check_failed", `a check of #${now.number} failed`);
  }
  if (now.head !== before.head && !ownHeads.includes(now.head)) {
    const how = pushed && now.commits.includes(pushed.commit) ? "pushed" : "force-pushed";
    tell("branch_changed", `someone else ${how} to #${now.number}; \`kk publish\` offers to take that in`);
  }
  return news;
}
