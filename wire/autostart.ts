import { spawn } from "node:child_process";
import { closeSync, mkdirSync, openSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type ErrorData, KikiError } from "../lib/model/errors.ts";
import { homePaths } from "../lib/model/home.ts";
import { dial } from "./dial.ts";

const START_LIMIT_MS = 30_000;
const RETRY_MS = 20;

// What jj, git and notifications need. API keys and tokens stay out of the daemon's own environment.
const INHERITED =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LC_\w+|XDG_\w+|JJ_\w+|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|GIT_EXEC_PATH|GNUPGHOME|SSH_AUTH_SOCK|DISPLAY|WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS|KKD_\w+)$/;

/** Left to itself, glibc keeps what each worker has freed. */
const MALLOC = { MALLOC_MMAP_THRESHOLD_: "65536", MALLOC_TRIM_THRESHOLD_: "65536" };

/**
 * Node's arguments. Each worker has a heap of its own, and would map its own copy of V8's built-in code. The heaps
 * are small and the work comes in short bursts, so an optimising compiler and helper threads cost more than they save.
 * The actors ask for their own collections at rest.
 */
export const daemonArguments = () => [
  "--no-memory-reducer",
  "--max-semi-space-size=1",
  "--no-opt",
  "--single-threaded-gc",
  "--no-short-builtin-calls",
  join(__dirname, "kkd.cjs"),
];

export function daemonEnvironment(home: string): Record<string, string | undefined> {
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
  return { ...Object.fromEntries(inherited), KIKI_HOME: home };
}

/** Where Node's own last words go. If the log cannot be opened, the daemon says why. */
function crashLog(home: string): number | "ignore" {
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    return openSync(homePaths(home).log, "a", 0o600);
  } catch {
    return "ignore";
  }
}

/** Resolves when the new daemon listens, or has found that another holds the lock. */
function launch(home: string): Promise<void> {
  const log = crashLog(home);
  const daemon = spawn(process.execPath, daemonArguments(), {
    cwd: "/",
    env: { ...daemonEnvironment(home), ...MALLOC },
    detached: true,
    stdio: ["ignore", "ignore", log, "ipc"],
  });
  if (log !== "ignore") closeSync(log);
  return new Promise<void>((resolve, reject) => {
    daemon.on("message", ({ error }: { error?: ErrorData }) =>
      error ? reject(KikiError.from(error)) : resolve(),
    );
    daemon.on("error", reject);
    daemon.on("close", (code) =>
      code === 0
        ? resolve()
        : reject(new KikiError("unavailable", "the daemon died as it started", "run `kk daemon logs`")),
    );
  }).finally(() => {
    if (daemon.connected) daemon.disconnect();
    daemon.unref();
  });
}

export async function startDaemon(home: string): Promise<Socket> {
  const deadline = Date.now() + START_LIMIT_MS;
  while (Date.now() < deadline) {
    await launch(home);
    // The lock's holder is either starting, and will listen, or stopping, and needs a successor.
    for (let tries = 0; tries < 25; tries++) {
      const socket = await dial(home);
      if (socket) return socket;
      await sleep(RETRY_MS);
    }
  }
  throw new KikiError("unavailable", "the daemon did not start", "run `kk daemon logs`");
}
