import { chmodSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { ensureUserCredential } from "../lib/adapters/credentials.ts";
import { appendToLog } from "../lib/adapters/log-file.ts";
import { type ErrorData, errorData } from "../lib/model/errors.ts";
import { homePaths } from "../lib/model/home.ts";
import { aboutDatabase } from "../lib/store/open.ts";
import { currentHome } from "../wire/identity.ts";
import { Bus } from "./bus/bus.ts";

const SAFETY_CHECK_MS = 60_000;

// They have been read by now, and would only slow the programs that the daemon starts.
for (const name of Object.keys(process.env)) if (name.startsWith("MALLOC_")) delete process.env[name];

const home = currentHome();
const paths = homePaths(home);
const log = (text: string) => appendToLog(paths.log, text);
const bus = new Bus(home, log, () => void stop());
let lock: Sqlite.Database | undefined;
let stopping = false;

/** The lock dies with its owner, so a crashed daemon leaves nothing to clean up. */
function takeLock(): boolean {
  try {
    lock = new Sqlite(paths.lock, { timeout: 100 });
    lock.pragma("journal_mode = MEMORY");
    lock.exec("BEGIN EXCLUSIVE");
    return true;
  } catch (error) {
    if ((error as { code?: string }).code === "SQLITE_BUSY") return false;
    throw aboutDatabase(paths.lock, error);
  }
}

async function stop(): Promise<void> {
  if (stopping) return;
  stopping = true;
  for (const [actor, step] of [
    ["gateway", "stopListening"],
    ["coordinator", "quiesce"],
    ["store", "closeAll"],
  ] as const) {
    await bus.call(actor, step).catch(() => {});
  }
  log("stopped");
  rmSync(paths.pid, { force: true });
  // Released now, so that a successor need not wait for this process to unwind.
  lock?.close();
  process.exit(0);
}

/** Tells the `kk` that started the daemon, if one did, how it went. */
function report(error?: ErrorData): Promise<unknown> {
  if (error && !process.send) console.error(`kkd: ${error.message}`);
  return new Promise((resolve) => (process.connected ? process.send?.({ error }, resolve) : resolve(null)));
}

async function start(): Promise<void> {
  mkdirSync(paths.repos, { recursive: true, mode: 0o700 });
  if (!takeLock()) process.exit(0);
  writeFileSync(paths.pid, String(process.pid), { mode: 0o600 });
  chmodSync(home, 0o700);
  ensureUserCredential(home);
  log(`started ${KIKI_BUILD} as process ${process.pid}`);

  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => void stop());
  // Nobody can reach a daemon whose home was deleted.
  setInterval(() => existsSync(paths.lock) || void stop(), SAFETY_CHECK_MS);

  for (const actor of ["store", "gateway", "coordinator", "projection", "watcher", "cascade"])
    bus.start(actor);
  await Promise.all([bus.call("store", "directory"), bus.call("gateway", "wake")]);
  bus.keepSpare();
  await report();
}

start().catch(async (error) => {
  log(`could not start: ${errorData(error).message}`);
  await report(errorData(error));
  process.exit(1);
});
