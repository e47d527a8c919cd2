import { fork } from "node:child_process";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { SPAWNER, type ToActor } from "./messages.ts";

/** What an actor runs in. It emits `message`, `error` and `exit`. */
export type Host = NodeJS.EventEmitter & { postMessage(message: ToActor): void; terminate(): unknown };

const WORKER_OPTIONS = {
  // Node misses that a socket has closed its descriptor, and as the worker ends would close whatever has that number.
  trackUnmanagedFds: false,
};

/** A worker thread; but the spawner's whole use is to be a small process of its own. */
export function startHost(kind: string): Host {
  const file = join(__dirname, kind === "controller" ? "warm-start.cjs" : `actor-${kind}.cjs`);
  if (kind !== SPAWNER) return new Worker(file, WORKER_OPTIONS);
  const child = fork(file, { serialization: "advanced" });
  return Object.assign(child, {
    postMessage: (message: ToActor) => void child.send(message),
    terminate: () => child.disconnect(),
  });
}
