import type { Follows, Move } from "./cascade/edge.ts";
import type { ErrorData } from "./errors.ts";
import type { Revision } from "./repo-view.ts";
import type { Lifecycle } from "./summary.ts";

export interface Session {
  name: string;
  /** The tmux server's socket. */
  socket: string;
  /** With `id`, what `$TMUX` holds inside the session. Null until the session exists. */
  serverPid: number | null;
  /** Such as `$3`. */
  id: string | null;
  /** The agent pane's own process, unless the pane is a person's shell. Nothing under it may approve a plan. */
  agentPanePid: number | null;
}

export type FaultReason =
  | "WorkspaceDirectoryMissing"
  | "WorkspaceRecordMissing"
  | "WorkspacePathMismatch"
  | "BookmarkMissing"
  | "BookmarkMoved"
  | "SessionMissing";

export interface Thread {
  id: string;
  repoId: string;
  name: string;
  /** The name as folders and sessions have it. */
  slug: string;
  /** kiki made the name up. */
  unnamed: boolean;
  harness: string;
  harnessArgs: string[];
  lifecycle: Lifecycle;
  /** Why the lifecycle needs `kk repair`. */
  error: ErrorData | null;
  /** What makes it `ProjectionDiverged`. */
  faults: FaultReason[];
  /** Absolute, with symlinks resolved. */
  workspace: string;
  /** The workspace's name in jj. */
  workspaceName: string;
  bookmark: string;
  /** Where kiki last set the bookmark. */
  checkpoint: Revision | null;
  session: Session;
  sidebar: boolean;
  /** The first of its block of ports. */
  port: number;
  follows: Follows | null;
  move: Move | null;
  merged: boolean;
  createdAt: string;
}

export type ThreadKey = Pick<Thread, "repoId" | "id">;

export function isOpen({ lifecycle }: { lifecycle: Lifecycle }): boolean {
  return lifecycle !== "Closed" && lifecycle !== "Destroyed";
}

/** Whether the cascade may look after the thread's workspace. */
export function takesCascades(thread: { lifecycle: Lifecycle; faults?: FaultReason[] }): boolean {
  return isLive(thread) && !thread.faults?.some((reason) => reason.startsWith("Workspace"));
}

/** Made, and neither closed nor on the way there. */
export function isLive({ lifecycle }: { lifecycle: Lifecycle }): boolean {
  return lifecycle === "Active" || lifecycle === "ProjectionDiverged";
}
