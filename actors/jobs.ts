import { isMainThread, workerData } from "node:worker_threads";
import { JOBS } from "../lib/jobs/index.ts";
import { runActor } from "./bus/actor.ts";

const IDLE_MS = 10_000;

/** The pool's workers load this same file, and piscina calls this in them. */
export function runJob({ name, args }: { name: string; args: unknown[] }): unknown {
  return (JOBS as Record<string, (...args: unknown[]) => unknown>)[name]?.(...args);
}

// Only the pool's workers are given data.
if (!isMainThread && !workerData) {
  runActor(async (world) => {
    const { Piscina } = await import("piscina");
    const pool = new Piscina({
      filename: __filename,
      name: "runJob",
      workerData: "job",
      minThreads: 0,
      idleTimeout: IDLE_MS,
    });
    let lastJobAt = 0;
    const runInPool =
      (name: string) =>
      async (...args: unknown[]) => {
        try {
          return await pool.run({ name, args });
        } finally {
          lastJobAt = Date.now();
          setTimeout(() => world.retire(() => Date.now() - lastJobAt >= IDLE_MS), IDLE_MS + 100);
        }
      };
    return { api: Object.fromEntries(Object.keys(JOBS).map((name) => [name, runInPool(name)])) };
  });
}
