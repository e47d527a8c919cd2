import type { World } from "../world.ts";

/** Runs in the projection actor from the daemon's start. */
export function watchProjections(_world: World): void {}
