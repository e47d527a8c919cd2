// Starts a controller with its code already compiled, which is a third of what making a thread costs it.
import { parentPort } from "node:worker_threads";
import { loadBundle } from "../../lib/adapters/code-cache.ts";

/** By then it has usually done what it was started for. */
const SAVE_AFTER_MS = 3000;

const { saveCache } = loadBundle("actor-controller");
parentPort?.once("message", () => setTimeout(saveCache, SAVE_AFTER_MS).unref());
