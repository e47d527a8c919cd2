export type Loudness = "loud" | "soft" | "silent";
export type NotificationProvider = "auto" | "notify-send" | "osascript" | "tmux" | "off";

/** Each kind is a key of the `notifications` section of the configuration. */
export const NOTIFICATION_KINDS = {
  agent_blocked: { loudness: "loud", when: "an agent waits for permission" },
  cascade_conflict: { loudness: "loud", when: "a cascade conflicts" },
  topology_diverged: { loudness: "loud", when: "a thread's history no longer fits its parent's" },
  edits_displaced: { loudness: "loud", when: "a jj command has taken a thread's edits off the disk" },
  approval_waiting: { loudness: "loud", when: "a plan waits for approval" },
  delivery_needs_human: { loudness: "loud", when: "a delivery needs a person" },
  cascade_starved: { loudness: "soft", when: "an update has long found no quiet moment" },
  agent_finished: { loudness: "soft", when: "an agent finishes" },
  parent_merged: { loudness: "soft", when: "a pull request merges" },
  check_failed: { loudness: "soft", when: "a pull request's checks fail" },
  pr_closed: { loudness: "soft", when: "a pull request is closed without merging" },
  branch_changed: { loudness: "soft", when: "someone else pushes to a thread's branch" },
} as const satisfies Record<string, { loudness: Loudness; when: string }>;

export type NotificationKind = keyof typeof NOTIFICATION_KINDS;

export interface Notification {
  kind: NotificationKind;
  repoId: string | null;
  threadId: string | null;
  title: string;
  body: string;
}
