export type NotificationKind =
  | "agent_blocked"
  | "agent_finished"
  | "cascade_conflict"
  | "cascade_starved"
  | "topology_diverged"
  | "edits_displaced"
  | "approval_waiting"
  | "delivery_needs_human"
  | "parent_merged"
  | "check_failed"
  | "pr_closed"
  | "branch_changed";

export interface Notification {
  kind: NotificationKind;
  repoId: string | null;
  threadId: string | null;
  title: string;
  body: string;
}
