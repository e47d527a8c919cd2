// What makes a bare checkout ready to work in.
import { dirname } from "node:path";
import { harnessNamed } from "../../adapters/harnesses/index.ts";
import { gitDirectory } from "../../adapters/jj/repo-files.ts";
import { type CopyList, copyInto, copyPatterns, findCopies } from "../../adapters/workspace/copy.ts";
import { remoteUrl } from "../../adapters/workspace/git-files.ts";
import { ignores } from "../../adapters/workspace/ignores.ts";
import { freePortBlock } from "../../adapters/workspace/ports.ts";
import type { Config } from "../../config/schema.ts";
import type { Repo } from "../../model/repo.ts";
import { isOpen } from "../../model/thread.ts";
import type { Environment } from "../../ports/run.ts";
import type { World } from "../world.ts";

export const ignoresOf = (world: World, repo: Repo, env: Environment) =>
  ignores(world.run, gitDirectory(repo.root), env);

export function findPrivateFiles(
  world: World,
  repo: Repo,
  config: Config,
  harness: string,
  env: Environment,
) {
  const patterns = copyPatterns(repo.root, config.workspace.copy, harnessNamed(harness).localSettings);
  return findCopies(ignoresOf(world, repo, env), repo.root, patterns);
}

export async function copyPrivateFiles(
  world: World,
  repo: Repo,
  directory: string,
  config: Config,
  harness: string,
  env: Environment,
): Promise<CopyList> {
  const found = await findPrivateFiles(world, repo, config, harness, env);
  return copyInto(ignoresOf(world, repo, env), repo.root, directory, found);
}

/** As gh's `[HOST/]OWNER/REPO`. A host with no dot is an alias in the user's ssh configuration. */
function ghRepo(url: string): string | null {
  const parts = /^(?:\w+:\/\/)?(?:[^@/]+@)?([\w.-]+)(?::\d+\/|[:/])([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(
    url,
  );
  const [, host, path] = parts ?? [];
  if (!host || !path || host.startsWith(".")) return null;
  return host.includes(".") && !/(^|\.)github\.com/.test(host) ? `${host}/${path}` : path;
}

/** Added to the environment of whatever runs in a workspace. It holds no secret. */
export function workspaceEnvironment(
  repo: Repo,
  directory: string,
  port: number,
  config: Config,
): Environment {
  const forge = ghRepo(remoteUrl(gitDirectory(repo.root), config.repo.remote) ?? "");
  return {
    KIKI_PORT: String(port),
    // A workspace has no .git, so git would go on looking above it, and gh would find no remote.
    GIT_CEILING_DIRECTORIES: dirname(directory),
    ...(forge ? { GH_REPO: forge } : {}),
  };
}

const OF_ONE_PANE = [
  "KIKI_THREAD",
  "KIKI_PROMPT_FILE",
  "KIKI_BARE_ENV",
  "GIT_DIR",
  "GIT_WORK_TREE",
  "GIT_INDEX_FILE",
];

/** The caller's environment, less what it got from being in another thread or repo. */
export function inheritable(env: Environment): Environment {
  const dropped = [...OF_ONE_PANE, ...(env.KIKI_SESSION ? ["GH_REPO"] : [])];
  return Object.fromEntries(Object.entries(env).filter(([name]) => !dropped.includes(name)));
}

/** Threads that are being made are in no store yet. */
const lately: number[] = [];

export async function portBlockFor(world: World, preferred?: number): Promise<number> {
  const stores = (await world.userDb.repos()).map(({ id }) =>
    world
      .repoDb(id)
      .threads()
      .catch(() => []),
  );
  const inUse = (await Promise.all(stores))
    .flat()
    .filter(isOpen)
    .map(({ port }) => port);
  const port = await freePortBlock(
    new Set([...inUse, ...lately.filter((each) => each !== preferred)]),
    preferred,
  );
  lately.unshift(port);
  lately.length = Math.min(lately.length, 100);
  return port;
}
