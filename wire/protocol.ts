import type { WaitingPlan } from "../lib/model/approval.ts";
import type { ErrorData } from "../lib/model/errors.ts";
import type { Environment } from "../lib/ports/run.ts";

declare global {
  /** The version and a hash of the sources, set by the build. */
  const KIKI_BUILD: string;
}

export interface RequestContext {
  credential: string;
  /** With symlinks resolved. */
  cwd: string;
  env: Environment;
  pid: number;
  /** The caller will show a plan itself, so nobody need be notified of one. */
  interactive: boolean;
  /** A daemon of another build answers `otherBuild`. Null takes any. */
  build: string | null;
}

export interface Request {
  id: number;
  method: string;
  args: unknown;
  context: RequestContext;
}

export type Outcome = { result: unknown } | { error: ErrorData } | { approval: WaitingPlan };

export type ServerMessage =
  | ({ id: number } & (Outcome | { progress: string } | { otherBuild: true }))
  /** A piece of the msgpack of a long outcome. */
  | { id: number; part: Uint8Array; last: boolean }
  | { event: string; payload: unknown }
  /** Comes before a request that named this build has any effect. Without it, a lost one can be sent again. */
  | { admitted: true }
  /** The daemon was told to stop, so subscribers must not start another. */
  | { stopping: true };
