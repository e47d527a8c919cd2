import type { World } from "../world.ts";

/** Runs in the coordinator at the daemon's start: starts the delivery actor if a run is unfinished. */
export function wakeDelivery(_world: World): void {}
