import { githubForge } from "../../adapters/github/forge.ts";
import { asUser } from "../../adapters/jj/outgoing.ts";
import { remoteUrls } from "../../adapters/jj/remote.ts";
import { repoJj } from "../../adapters/jj/repo-files.ts";
import type { Jj } from "../../adapters/jj/runner.ts";
import { loadConfig } from "../../config/load.ts";
import { KikiError } from "../../model/errors.ts";
import { type ForgeAddress, slugOf } from "../../model/publish/pull-request.ts";
import type { Repo } from "../../model/repo.ts";
import type { Forge, ForgeRepository, Survey } from "../../ports/forge.ts";
import type { Environment } from "../../ports/run.ts";
import type { RepoStore } from "../../store/index.ts";
import type { Remote, World } from "../world.ts";

/** One repo, with the user's way to its forge. */
export interface Site {
  world: World;
  repo: Repo;
  db: Remote<RepoStore>;
  env: Environment;
  forge: Forge;
  jj: Jj;
  /** jj's latest operation, to read at. */
  operation(): Promise<string>;
}

/** Where branches go, and where pull requests are opened. */
export interface Route {
  source: ForgeRepository;
  pushRemote: string;
  target: ForgeRepository;
  baseRemote: string;
  trunk: string;
}

export function openSite(world: World, repo: Repo, env: Environment): Site {
  return {
    world,
    repo,
    db: world.repoDb(repo.id),
    env,
    forge: githubForge(world.run, env),
    jj: asUser(repoJj(world, repo, "publish"), env),
    operation: async () => (await world.watcher.view(repo.id)).operation,
  };
}

type Place = Pick<Site, "world" | "repo" | "env">;

const configOf = ({ world, repo, env }: Place) => loadConfig({ home: world.home, repo, env }).config;

export const pollMs = (place: Place) => configOf(place).github.poll_seconds * 1000;

/** Checks the remote, gh and the login, with one request that also reads the given branches and pull requests. */
export async function findRoute(site: Site, branches: readonly string[], pullIds: readonly string[]) {
  const { remote: pushRemote, trunk: chosenTrunk } = configOf(site).repo;
  const urls = await remoteUrls(site.jj, await site.operation());
  const survey = await site.forge.survey(
    await addressOf(site, urls, pushRemote),
    [...new Set(branches)],
    pullIds,
  );
  const source = survey.repository;
  if (!survey.canPush) {
    const hint = "fork it with `gh repo fork --remote`, then run the same command again";
    throw new KikiError("refused", `${survey.login} may not push to ${slugOf(source)}`, hint);
  }
  const { target, baseRemote } = (await upstreamOf(site, urls, survey)) ?? {
    target: source,
    baseRemote: pushRemote,
  };
  const trunk = chosenTrunk ?? target.defaultBranch;
  if (!trunk) {
    const hint = "push the trunk yourself first, with `jj git push --bookmark <trunk>`";
    throw new KikiError("refused", `${slugOf(target)} has no branch yet for a pull request to go into`, hint);
  }
  const route: Route = { source, pushRemote, target, baseRemote, trunk };
  return { route, survey };
}

async function addressOf(
  { forge, repo }: Site,
  urls: Map<string, string>,
  remote: string,
): Promise<ForgeAddress> {
  const url = urls.get(remote);
  const address = url && (await forge.locate(url));
  if (address) return address;
  const other = [...urls.keys()].find((name) => name !== remote);
  const choose = other && `choose another with \`kk config set repo.remote ${other}\``;
  if (url) {
    const hint = choose ?? "without GitHub, `kk land` moves the local trunk to a thread's work";
    throw new KikiError("refused", `the remote ${remote} is not a GitHub repository`, hint);
  }
  const hint = choose ?? `add it with \`jj git remote add ${remote} <url>\``;
  throw new KikiError("refused", `${repo.name} has no remote named ${remote}`, hint);
}

/** As with gh, a fork's pull requests go to its parent when that is a remote too. */
async function upstreamOf({ forge }: Site, urls: Map<string, string>, { upstream }: Survey) {
  if (!upstream) return null;
  for (const [baseRemote, url] of urls) {
    const address = await forge.locate(url);
    if (address?.host === upstream.host && slugOf(address).toLowerCase() === slugOf(upstream).toLowerCase()) {
      return { target: upstream, baseRemote };
    }
  }
  return null;
}
