import { randomInt } from "node:crypto";
import { createServer } from "node:net";
import { KikiError } from "../../model/errors.ts";

const PORTS_PER_THREAD = 10;
/** Below the ports that systems hand out by themselves. */
const FIRST_PORT = 20_000;
const BLOCKS = 1200;

const isFree = (port: number) =>
  new Promise<boolean>((resolve) => {
    const server = createServer();
    server.on("error", (error: NodeJS.ErrnoException) => resolve(error.code !== "EADDRINUSE"));
    server.listen(port, "127.0.0.1", () => server.close(() => resolve(true)));
  });

/** The first port of a block that no thread has and nothing listens on: the one at `preferred`, if it is free. */
export async function freePortBlock(taken: ReadonlySet<number>, preferred?: number): Promise<number> {
  const start = preferred ? (preferred - FIRST_PORT) / PORTS_PER_THREAD : randomInt(BLOCKS);
  for (let tried = 0; tried < BLOCKS; tried++) {
    const first = FIRST_PORT + ((start + tried) % BLOCKS) * PORTS_PER_THREAD;
    if (taken.has(first)) continue;
    const block = Array.from({ length: PORTS_PER_THREAD }, (_, offset) => isFree(first + offset));
    if ((await Promise.all(block)).every(Boolean)) return first;
  }
  throw new KikiError("failed", "no block of ports is free for KIKI_PORT", "close a thread with `kk close`");
}
