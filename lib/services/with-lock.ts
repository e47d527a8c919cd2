import type { LockKind, LockRequest } from "./coordinator-contract.ts";
import type { World } from "./world.ts";

export const LOCK_BUSY = Symbol("lock busy");

export async function tryWithLock<Result>(
  world: World,
  request: Omit<LockRequest, "holder">,
  work: () => Promise<Result>,
): Promise<Result | typeof LOCK_BUSY> {
  const ticket = await world.coordinator.acquire({ ...request, holder: world.actor });
  if (ticket === null) return LOCK_BUSY;
  try {
    return await work();
  } finally {
    await world.coordinator.release(ticket);
  }
}

/** Not re-entrant. Never hold the write lock across a network call, a question or a call to a controller. */
export function withLock<Result>(world: World, repoId: string, kind: LockKind, work: () => Promise<Result>) {
  return tryWithLock(world, { repoId, kind }, work) as Promise<Result>;
}

/** Has the watcher skip the operations in between, and look once they are done. `work` must not ask for a view. */
export async function unwatched<Result>(world: World, repoId: string, work: () => Promise<Result>) {
  await world.watcher.pause(repoId, world.actor);
  try {
    return await work();
  } finally {
    await world.watcher.resume(repoId, world.actor);
  }
}
