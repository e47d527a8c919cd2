import { workOf } from "../../model/deliver/flow.ts";
import type { World } from "../world.ts";

const REWAKE_DELAY_MS = 1000;

/** Runs in the coordinator: starts the delivery actor if a run is unfinished, at first and after it fails. */
export function wakeDelivery(world: World): void {
  const look = async (repoId: string) => {
    const deliveries = await world.repoDb(repoId).deliveries();
    if (deliveries.some(({ flow }) => workOf(flow.stage) && flow.stage !== "approval"))
      await world.delivery.wake();
  };
  const lookEverywhere = () =>
    world.userDb
      .repos()
      .then((repos) => Promise.all(repos.map(({ id }) => look(id))))
      .catch((error) => world.log("resuming deliveries", error));
  void lookEverywhere();
  world.on("actor.stopped", ({ actor }) => {
    if (actor === "delivery") setTimeout(lookEverywhere, REWAKE_DELAY_MS);
  });
}
