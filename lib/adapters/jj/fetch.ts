import type { Environment } from "../../ports/run.ts";
import { type Jj, quoted } from "./runner.ts";

const FETCH_LIMIT_MS = 5 * 60_000;

/** `jj` is a `repoJj`, and `root` the main checkout. Take no lock: this waits on the network. */
export async function fetch(jj: Jj, remote: string, env: Environment, root?: string): Promise<void> {
  // Or a parent that was merged and deleted would be abandoned under its children.
  const keepCommits = "--config=git.abandon-unreachable-commits=false";
  await jj.write([keepCommits, "git", "fetch", `--remote=exact:${quoted(remote)}`], {
    env: { ...env, GIT_TERMINAL_PROMPT: "0" },
    timeoutMs: FETCH_LIMIT_MS,
    ...(root && { cwd: root }),
  });
}
