import { showNotification } from "../notifications.ts";
import type { World } from "../world.ts";
import { watchForQuiet } from "./quiet.ts";

/** Runs in the coordinator from the daemon's start: sends notifications, and starts the forge when it has work. */
export function wakeForge(world: World): void {
  world.on("notification", (notification) => showNotification(world, notification));
  world.on("thread.changed", async ({ repoId, threadId }) => {
    if (await world.repoDb(repoId).reviewPublication(threadId)) await world.forge.watch(repoId);
  });
  forgeWork(world)
    .then((repoIds) => Promise.all(repoIds.map((id) => world.forge.watch(id))))
    .catch((error) => world.log("looking for pull requests", error));
  watchForQuiet(world);
}

/** The repos that have a pull request to poll, or a publish to finish. A damaged repo has neither. */
export async function forgeWork(world: World): Promise<string[]> {
  const hasWork = async (repoId: string) => {
    const db = world.repoDb(repoId);
    const [polled, journals] = await Promise.all([db.polledPublications(), db.journals()]);
    return polled.length > 0 || journals.some(({ owner }) => owner === "forge") ? [repoId] : [];
  };
  const repos = await world.userDb.repos();
  return (await Promise.all(repos.map(({ id }) => hasWork(id).catch(() => [])))).flat();
}
