import { githubForge } from "../../adapters/github/forge.ts";
import { errorData } from "../../model/errors.ts";
import { awaitsRemoteUpdate } from "../../model/publish/merge.ts";
import { slugOf } from "../../model/publish/pull-request.ts";
import type { Environment } from "../../ports/run.ts";
import type { World } from "../world.ts";
import type { ForgeApi, ForgeCheck } from "./contract.ts";
import { Desk } from "./desk.ts";
import { forgeHandlers } from "./handlers.ts";
import { findRoute, openSite } from "./site.ts";
import { forgeWork } from "./wake.ts";

export function forgeService(world: World) {
  const desks = new Map<string, Desk>();
  const deskOf = (repoId: string) => {
    const desk = desks.get(repoId) ?? new Desk(world, repoId);
    desks.set(repoId, desk);
    return desk;
  };

  const watchAll = async () => {
    for (const repoId of await forgeWork(world)) deskOf(repoId).watch();
  };
  watchAll().catch((error) => world.log("looking for pull requests", error));
  world.on("environment.supplied", watchAll);
  world.on("thread.changed", async ({ repoId, threadId }) => {
    const thread = await world.repoDb(repoId).findThread(threadId);
    if (thread && awaitsRemoteUpdate(thread)) await deskOf(repoId).propose();
  });

  const api: ForgeApi = {
    watch: (repoId) => deskOf(repoId).watch(),
    check: (repoId, env) => check(world, repoId, env),
  };
  return { api, handlers: forgeHandlers(deskOf) };
}

async function check(world: World, repoId: string | null, env: Environment): Promise<ForgeCheck[]> {
  try {
    if (!repoId)
      return [
        { ok: true, text: `gh is logged in as ${await githubForge(world.run, env).login("github.com")}` },
      ];
    const { route, survey } = await findRoute(openSite(world, await world.repo(repoId), env), [], []);
    return [
      { ok: true, text: `gh is logged in as ${survey.login}` },
      { ok: true, text: `branches go to ${slugOf(route.source)} (${route.pushRemote})` },
      { ok: true, text: `pull requests go into ${route.trunk} of ${slugOf(route.target)}` },
    ];
  } catch (error) {
    const { message, hint } = errorData(error);
    return [{ ok: false, text: message, hint }];
  }
}
