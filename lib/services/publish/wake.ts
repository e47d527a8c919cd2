import { notify } from "../../adapters/notifier.ts";
import { loadConfig } from "../../config/load.ts";
import type { Notification } from "../../model/notification.ts";
import { needsPolling } from "../../model/publish/publication.ts";
import { isOpen } from "../../model/thread.ts";
import type { Environment } from "../../ports/run.ts";
import type { World } from "../world.ts";
import { watchForQuiet } from "./quiet.ts";

/** Runs in the coordinator from the daemon's start: sends notifications, and starts the forge when it has work. */
export function wakeForge(world: World): void {
  world.on("notification", (notification) => show(world, notification));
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
    const [threads, publications, journals] = await Promise.all([
      db.threads(),
      db.publications(),
      db.journals(),
    ]);
    const polled = publications.some((each) =>
      threads.some((thread) => thread.id === each.threadId && needsPolling(thread, each)),
    );
    return polled || journals.some(({ owner }) => owner === "forge") ? [repoId] : [];
  };
  const repos = await world.userDb.repos();
  return (await Promise.all(repos.map(({ id }) => hasWork(id).catch(() => [])))).flat();
}

async function show(world: World, { kind, repoId, title, body }: Notification): Promise<void> {
  const env = (await world.coordinator.environment()) ?? (process.env as Environment);
  const repos = await world.userDb.repos();
  const { notifications } = loadConfig({
    home: world.home,
    repo: repos.find(({ id }) => id === repoId),
    env,
  }).config;
  // The user may be looking at another repo's thread, on another tmux server.
  const threads = await Promise.all(
    repos.map(({ id }) =>
      world
        .repoDb(id)
        .threads()
        .catch(() => []),
    ),
  );
  const tmuxSockets = threads
    .flat()
    .filter(isOpen)
    .map(({ session }) => session.socket);
  await notify(
    world.run,
    { title, body },
    { provider: notifications.os_provider, loudness: notifications[kind], env, tmuxSockets },
  );
}
