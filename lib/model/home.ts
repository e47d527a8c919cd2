import { join, resolve } from "node:path";

// Longer socket paths are cut short without an error.
const MAX_SOCKET_BYTES = 103;

export function kikiHome(env: Record<string, string | undefined>, userHome: string): string {
  return resolve(env.KIKI_HOME || join(env.XDG_CONFIG_HOME || join(userHome, ".config"), "kiki"));
}

/** The fallback ignores TMPDIR, so that callers with different environments find the same daemon. */
export function socketPath(home: string, userId: number): string {
  const usual = join(home, "kkd.sock");
  if (Buffer.byteLength(usual) <= MAX_SOCKET_BYTES) return usual;
  // Loaded here, as node:crypto would slow every start of kk.
  const { createHash } = require("node:crypto") as typeof import("node:crypto");
  return `/tmp/kiki-${userId}/${createHash("sha256").update(home).digest("hex").slice(0, 24)}.sock`;
}

export const homePaths = (home: string) => ({
  database: join(home, "state.db"),
  credential: join(home, "credential"),
  lock: join(home, "kkd.lock"),
  pid: join(home, "kkd.pid"),
  log: join(home, "kkd.log"),
  repos: join(home, "repos"),
});

export function repoPaths(home: string, repoId: string) {
  const directory = join(homePaths(home).repos, repoId);
  return {
    directory,
    database: join(directory, "state.db"),
    credential: (threadId: string) => join(directory, "credentials", threadId),
    harness: (threadId: string) => join(directory, "harness", threadId),
    errorLog: (threadId: string) => join(directory, "errors", `${threadId}.log`),
    recovery: join(directory, "recovery"),
  };
}
