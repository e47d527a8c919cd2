import type { World } from "../world.ts";

/** Runs in the coordinator from the daemon's start: sends notifications, and starts the forge when it has work. */
export function wakeForge(_world: World): void {}
