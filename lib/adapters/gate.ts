import { stripVTControlCharacters } from "node:util";
import type { GateRun } from "../model/deliver/delivery.ts";
import type { Environment, Run } from "../ports/run.ts";
import { processes } from "./processes/index.ts";

const KEPT_BYTES = 32 * 1024;

// One stream keeps the output in order. It is a real pipe, since on Linux /dev/stderr cannot be opened on the
// socket that Node gives a child. What the gate leaves running would hold the pipe open, so it is ended.
const WRAPPER = `
trap "" TERM
exec 3>&1
gate() (trap - TERM; exec sh -c "$1" 2>&1 </dev/null 3>&- 4>&-)
exit $({ { gate "$1"; echo $? >&4; kill -s TERM -- -$$; } | cat >&3; } 4>&1)`;

export interface GateRequest {
  command: string;
  when: GateRun["when"];
  directory: string;
  env: Environment;
  /** Set as KIKI_GATE, by which its processes are found once they have left its process group. */
  mark: string;
  timeoutMs: number;
  signal: AbortSignal;
}

/** Ends what is left of a gate that ran out of time, or that outlived a daemon. */
export function endGate(
  run: Run,
  { mark, directory }: Pick<GateRequest, "mark" | "directory">,
): Promise<void> {
  return processes(run).end({ roots: [], orphans: { variable: `KIKI_GATE=${mark}`, directory } });
}

export async function runGate(run: Run, request: GateRequest): Promise<GateRun> {
  const { command, when, directory, env, mark, timeoutMs, signal } = request;
  const options = {
    cwd: directory,
    env: { ...env, KIKI_GATE: mark },
    timeoutMs,
    signal,
    tailBytes: KEPT_BYTES,
  };
  const { code, timedOut, stdout, stderr } = await run("/bin/sh", ["-c", WRAPPER, "gate", command], options);
  if (timedOut || signal.aborted) await endGate(run, request);
  signal.throwIfAborted();
  return { when, code, timedOut, output: stripVTControlCharacters(stdout + (timedOut ? "" : stderr)) };
}
