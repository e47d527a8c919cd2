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

export interface Thread {
  id: string;
  repoId: string;
  name: string;
  harness: string;
  harnessArgs: string[];
  lifecycle: Lifecycle;
  /** Why the lifecycle needs `kk repair`. */
  error: ErrorData | null;
  /** Absolute, with symlinks resolved. */
  workspace: string;
  /** The workspace's name in jj. */
  workspaceName: string;
  bookmark: string;
  /** Where kiki last set the bookmark. */
  checkpoint: Revision | null;
  session: Session;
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
export function takesCascades({ lifecycle }: { lifecycle: Lifecycle }): boolean {
  return lifecycle === "Active" || lifecycle === "ProjectionDiverged";
}
