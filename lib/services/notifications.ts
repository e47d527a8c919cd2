import { notify } from "../adapters/notifier.ts";
import { loadConfig } from "../config/load.ts";
import type { Notification } from "../model/notification.ts";
import { isOpen } from "../model/thread.ts";
import type { Environment } from "../ports/run.ts";
import type { World } from "./world.ts";

export async function showNotification(
  world: World,
  { kind, repoId, title, body }: Notification,
): Promise<void> {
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
