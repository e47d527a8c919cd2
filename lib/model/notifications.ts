export type Loudness = "loud" | "soft" | "silent";
export type NotificationProvider = "auto" | "notify-send" | "osascript" | "tmux" | "off";

/** Each event is a key of the `notifications` section of the configuration. */
export const NOTIFICATION_EVENTS = {
  agent_blocked: { loudness: "loud", when: "an agent waits for permission" },
  cascade_conflict: { loudness: "loud", when: "a cascade conflicts" },
  topology_diverged: { loudness: "loud", when: "a thread's history no longer fits its parent's" },
  approval_waiting: { loudness: "loud", when: "a plan waits for approval" },
  delivery_needs_human: { loudness: "loud", when: "a delivery needs a person" },
  cascade_starved: { loudness: "soft", when: "an update has long found no quiet moment" },
  agent_finished: { loudness: "soft", when: "an agent finishes" },
  parent_merged: { loudness: "soft", when: "a pull request merges" },
  check_failed: { loudness: "soft", when: "a pull request's checks fail" },
  pr_closed: { loudness: "soft", when: "a pull request is closed without merging" },
  foreign_push: { loudness: "soft", when: "someone else pushes to a thread's branch" },
} as const satisfies Record<string, { loudness: Loudness; when: string }>;

export type NotificationEvent = keyof typeof NOTIFICATION_EVENTS;

export interface Notification {
  event: NotificationEvent;
  title: string;
  body: string;
}
