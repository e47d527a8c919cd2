// V8 lets a heap gather tens of megabytes of garbage before it looks, and the daemon has a heap for each actor.
import { Session } from "node:inspector";
import { getHeapStatistics } from "node:v8";

const DELAY_MS = 3000;
/** A collection stops its actor for some 20 ms. */
const WORTH_COLLECTING_BYTES = { busy: 24 * 2 ** 20, atRest: 2 ** 19 };

function heldBytes(): number {
  const { total_physical_size, external_memory } = getHeapStatistics();
  return total_physical_size + external_memory;
}

let lastHeldBytes = 0;
let timer: NodeJS.Timeout | undefined;
let hasWorked = false;

/** Unlike `gc()`, this also gives the pages back. The session is within the thread, and opens no port. */
function collect(): void {
  const session = new Session();
  session.connect();
  session.post("HeapProfiler.collectGarbage", () => {
    lastHeldBytes = heldBytes();
    setImmediate(() => session.disconnect());
  });
}

function look(): void {
  if (heldBytes() > lastHeldBytes + WORTH_COLLECTING_BYTES[hasWorked ? "busy" : "atRest"]) collect();
  timer = hasWorked ? timer?.refresh() : undefined;
  hasWorked = false;
}

/** Call it at each piece of work. At rest it costs nothing. */
export function collectGarbageSoon(): void {
  hasWorked = true;
  timer ??= setTimeout(look, DELAY_MS).unref();
}
