import { isOpen } from "../lib/model/thread.ts";
import { adminHandlers } from "../lib/services/admin/handlers.ts";
import { cascadeHandlers } from "../lib/services/cascade/handlers.ts";
import { coordinator } from "../lib/services/coordinator.ts";
import { wakeDelivery } from "../lib/services/deliver/wake.ts";
import { controllerAddress, threadOfAddress } from "../lib/services/link.ts";
import { wakeForge } from "../lib/services/publish/wake.ts";
import { threadsHandlers } from "../lib/services/threads/handlers.ts";
import { keepTrashEmpty } from "../lib/services/threads/trash.ts";
import { transcriptHandlers } from "../lib/services/transcript/handlers.ts";
import { runActor } from "./bus/actor.ts";

const REWAKE_DELAY_MS = 1000;

runActor((world, link) => {
  const wake = (address: string) =>
    link.call(address, "wake", []).catch((error) => world.log(`waking ${address}`, error));

  /** One at a time, so that a hundred starting workers do not crowd out the first requests. */
  async function wakeRepo(repoId: string): Promise<void> {
    const db = world.repoDb(repoId);
    const owners = (await db.journals()).map(({ owner }) => owner);
    const controllers = (await db.threads()).filter(isOpen).map(controllerAddress);
    for (const address of new Set([...owners, ...controllers])) await wake(address);
  }

  void world.userDb.repos().then((repos) => repos.map(({ id }) => wakeRepo(id)));
  world.on("actor.stopped", async ({ actor }) => {
    const key = threadOfAddress(actor);
    const thread =
      key &&
      (await world
        .repoDb(key.repoId)
        .findThread(key.id)
        .catch(() => null));
    if (thread && isOpen(thread)) setTimeout(() => wake(actor), REWAKE_DELAY_MS);
  });
  wakeForge(world);
  wakeDelivery(world);
  keepTrashEmpty(world);

  return {
    api: coordinator(world),
    handlers: { ...adminHandlers, ...threadsHandlers, ...cascadeHandlers, ...transcriptHandlers },
  };
});
