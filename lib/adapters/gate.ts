import { stripVTControlCharacters } from "node:util";
import type { GateRun } from "../model/deliver/delivery.ts";
import type { Environment, Run } from "../ports/run.ts";
import { processes } from "./processes/index.ts";

const KEPT_BYTES = 32 * 1024;

// One stream keeps the output in order. It is a real pipe, since on Linux /dev/stderr cannot be opened on the
// socket that Node gives a child. What the gate leaves running may hold that pipe open, so the group is asked to
// end, and then killed, wrapper and all. That is why the gate's code travels on stderr.
const WRAPPER = `
trap "" TERM
{
  (trap - TERM; exec sh -c "$1" 2>&1 </dev/null)
  echo "exit $?" >&2
  kill -s TERM -- -$$
  (cd /; sleep 2; kill -s KILL -- -$$) >/dev/null 2>&1 &
} | cat`;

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
  const exit = /^exit (\d+)$/m.exec(stderr);
  // With no such line the gate never started, or something killed the wrapper.
  const output = stripVTControlCharacters(exit || timedOut ? stdout : stdout + stderr);
  return { when, code: exit ? Number(exit[1]) : code || 1, timedOut, output };
}
