import { KikiError } from "../../model/errors.ts";
import { plainText } from "../../model/text.ts";
import type { Environment } from "../../ports/run.ts";
import { gitDirectory } from "./repo-files.ts";
import { type Jj, JjError, jsonLines, quoted } from "./runner.ts";

/** A git remote, and the environment that holds the user's way into it. */
export interface Remote {
  name: string;
  env: Environment;
  /** What a relative URL is taken from. */
  cwd?: string;
}

const NETWORK_TIMEOUT_MS = 10 * 60_000;
const AGAIN = "then run the same command again";

const exact = (name: string) => `exact:${quoted(name)}`;

// Nobody is there to type a password.
const overNetwork = ({ env, cwd = "/" }: Remote) => ({
  cwd,
  env: { ...env, GIT_TERMINAL_PROMPT: "0" },
  timeoutMs: NETWORK_TIMEOUT_MS,
});

/** The URLs, by name. */
export async function remoteUrls(jj: Jj, operation: string): Promise<Map<string, string>> {
  const rows = (await jj.read(operation, ["git", "remote", "list"])).matchAll(/^(\S+) (\S+)/gm);
  return new Map([...rows].map(([, name = "", url = ""]) => [name, url]));
}

/** Where jj last saw each of the remote's branches that it tracks. */
export async function trackedBranches(
  jj: Jj,
  operation: string,
  remote: string,
): Promise<Map<string, string>> {
  const row = `if(remote && tracked && normal_target, "[" ++ json(name) ++ "," ++ json(normal_target.commit_id()) ++ "]\\n")`;
  const args = ["bookmark", "list", `--remote=${exact(remote)}`, "-T", row];
  return new Map(jsonLines<[string, string]>(await jj.read(operation, args)));
}

/**
 * Fetches those branches, or else all. By default jj would abandon the commits of one that was deleted. Take no
 * lock: this waits on the network.
 */
export async function fetchBranches(jj: Jj, remote: Remote, branches: readonly string[] = []): Promise<void> {
  const args = [
    "git",
    "fetch",
    "--config=git.abandon-unreachable-commits=false",
    `--remote=${exact(remote.name)}`,
  ];
  await jj
    .write([...args, ...branches.map((branch) => `--branch=${exact(branch)}`)], overNetwork(remote))
    .catch(explain(remote));
}

export async function trackBranch(jj: Jj, remote: string, branch: string): Promise<void> {
  await jj.write(["bookmark", "track", exact(branch), `--remote=${exact(remote)}`]);
}

/**
 * Pushes the bookmarks as they were at `operation`, each with a lease on where jj had its branch then. Nothing
 * that anyone does to the repo later, not even a fetch, can change what is pushed or what it may replace.
 */
export async function pushAsOf(
  jj: Jj,
  operation: string,
  remote: Remote,
  branches: readonly string[],
): Promise<void> {
  const args = [
    "git",
    "push",
    `--at-op=${operation}`,
    "--config=git.sign-on-push=false",
    `--remote=${remote.name}`,
  ];
  await jj
    .write([...args, ...branches.map((branch) => `--bookmark=${exact(branch)}`)], overNetwork(remote))
    .catch(explain(remote));
}

function explain({ name }: Remote) {
  return (error: unknown): never => {
    if (!(error instanceof JjError)) throw error;
    throw remoteFailure(name, error.stderr, error.message);
  };
}

function remoteFailure(remote: string, stderr: string, fallback: string): KikiError {
  const moved = /refs\/heads\/(\S+) \(reason: stale info\)/.exec(stderr)?.[1];
  if (moved) {
    const message = `someone else has just changed ${moved} on ${remote}, so it was not pushed`;
    return new KikiError("needs-person", message, "run `kk publish` again, to take their commits in");
  }
  const [, branch, reason] = /refs\/heads\/(\S+) \(reason: (.*)\)/.exec(stderr) ?? [];
  const said = [...stderr.matchAll(/^(?:remote|ssh|git|fatal|ERROR): *(\S.*?)\s*$/gm)].map(
    ([, line]) => line,
  );
  const cause = plainText([...said.slice(0, 3), reason].filter(Boolean).join("; ") || fallback);
  return branch
    ? new KikiError("failed", `${remote} refused the push of ${branch}: ${cause}`, `put that right, ${AGAIN}`)
    : new KikiError("failed", `git failed with ${remote}: ${cause}`, `check \`jj git fetch\`, ${AGAIN}`);
}

export interface ForeignCommit {
  id: string;
  author: string;
  subject: string;
  paths: string[];
}

/**
 * The commits of `head` that none of `known` has, oldest first. It asks git, and stores no ref: a fetch by jj
 * would move bookmarks, and bring back as twins the old versions of the commits underneath.
 */
export async function peekAt(jj: Jj, remote: Remote, head: string, known: readonly string[]) {
  const git = async (...args: string[]) => {
    const result = await jj.run(
      "git",
      [`--git-dir=${gitDirectory(jj.directory)}`, ...args],
      overNetwork(remote),
    );
    if (result.code !== 0) throw remoteFailure(remote.name, result.stderr, result.stderr);
    return result.stdout;
  };
  await git(
    "fetch",
    "--quiet",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-auto-gc",
    "--refmap=",
    remote.name,
    head,
  );
  const log = await git(
    ...[
      "-c",
      "core.quotePath=false",
      "log",
      "--reverse",
      "--no-show-signature",
      "--ignore-missing",
      "--name-only",
    ],
    ...["--format=%x00%H%n%an%n%s", head, "--not", ...known, "--"],
  );
  return log
    .split("\0")
    .slice(1)
    .map((record): ForeignCommit => {
      const [id = "", author = "", subject = "", ...paths] = record.split("\n");
      return { id, author, subject, paths: paths.filter(Boolean) };
    });
}
