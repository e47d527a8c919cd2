import { workOf } from "../../model/deliver/flow.ts";
import type { World } from "../world.ts";

/** Runs in the coordinator at the daemon's start: starts the delivery actor if a run is unfinished. */
export function wakeDelivery(world: World): void {
  const look = async (repoId: string) => {
    const deliveries = await world.repoDb(repoId).deliveries();
    if (deliveries.some(({ flow }) => workOf(flow.stage) && flow.stage !== "approval"))
      await world.delivery.wake();
  };
  world.userDb
    .repos()
    .then((repos) => Promise.all(repos.map(({ id }) => look(id))))
    .catch((error) => world.log("resuming deliveries", error));
}
