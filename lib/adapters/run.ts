import { spawn } from "node:child_process";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import { NOT_STARTED, type Run } from "../ports/run.ts";

const GRACE_MS = 2000;

function collect(
  stream: Readable,
  tailBytes = Number.POSITIVE_INFINITY,
  encoding: BufferEncoding = "utf8",
): () => string {
  const chunks: Buffer[] = [];
  let bytes = 0;
  stream.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    bytes += chunk.length;
    while (chunks[0] && bytes - chunks[0].length >= tailBytes) bytes -= chunks.shift()?.length ?? 0;
  });
  return () => Buffer.concat(chunks).toString(encoding, Math.max(0, bytes - tailBytes));
}

function signalGroup(pid: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(-pid, signal);
  } catch {
    // The group has already ended.
  }
}

/** Each program leads a process group of its own: a Ctrl-C or a killed daemon cannot stop jj in mid-write. */
export const run: Run = (program, args, options = {}) =>
  new Promise((resolve) => {
    const child = spawn(program, args, { cwd: options.cwd, env: options.env, detached: true });
    const stdout = collect(child.stdout, options.tailBytes, options.encoding);
    const stderr = collect(child.stderr, options.tailBytes);
    let timedOut = false;
    let ending: NodeJS.Timeout | undefined;

    const end = () => {
      signalGroup(child.pid, "SIGTERM");
      ending ??= setTimeout(() => {
        signalGroup(child.pid, "SIGKILL");
        // A descendant that left the group may still hold the pipes.
        child.stdout.destroy();
        child.stderr.destroy();
      }, GRACE_MS);
    };
    const expire = () => {
      timedOut = true;
      end();
    };
    const limit = options.timeoutMs === undefined ? undefined : setTimeout(expire, options.timeoutMs);
    const settle = (code: number, errorText: string) => {
      clearTimeout(limit);
      clearTimeout(ending);
      if (ending) signalGroup(child.pid, "SIGKILL");
      options.signal?.removeEventListener("abort", end);
      resolve({ code, stdout: stdout(), stderr: errorText, timedOut });
    };

    if (options.signal?.aborted) end();
    options.signal?.addEventListener("abort", end);
    child.on("error", (error) => settle(NOT_STARTED, error.message));
    child.on("close", (code, signal) =>
      settle(code ?? 128 + constants.signals[signal ?? "SIGKILL"], stderr()),
    );
    // A program may exit without reading its input.
    child.stdin.on("error", () => {});
    child.stdin.end(options.input);
  });
