import type { Environment } from "../ports/run.ts";

/** `write` covers kiki's jj writes; `checkout` shares that lock among those who write only their own files. */
export type LockKind = "write" | "checkout" | "merge";

export interface LockRequest {
  repoId: string;
  kind: LockKind;
  /** Its locks are released if this actor stops. */
  holder: string;
  waitMs?: number | undefined;
  /** Lower goes first. */
  rank?: number | undefined;
}

export interface CoordinatorApi {
  /** A ticket, or null if `waitMs` ran out. */
  acquire(request: LockRequest): Promise<number | null>;
  release(ticket: number): void;
  /**
   * The environment remembered under `key` (a thread's or a delivery's id), else that of the user's latest
   * call. Null from a restart until `environment.supplied`.
   */
  environment(key?: string): Environment | null;
  rememberEnvironment(key: string, env: Environment | null): void;
  supplyEnvironment(env: Environment): void;
  /** Grants no more locks, and waits a few seconds for those who are writing. */
  quiesce(): Promise<void>;
}
