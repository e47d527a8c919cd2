import { setTimeout as sleep } from "node:timers/promises";

/**
 * Waits until `condition` gives something truthy, and returns it. A condition that throws (an `expect`,
 * say) counts as not yet, and its last error is reported on a timeout.
 */
export async function until<T>(
  condition: () => T | Promise<T>,
  { timeoutMs = 60_000, what = (): string => String(condition) } = {},
): Promise<Exclude<NonNullable<T>, false>> {
  const deadline = Date.now() + timeoutMs;
  let cause: unknown;
  for (let pauseMs = 5; ; pauseMs = Math.min(pauseMs * 1.5, 200)) {
    try {
      const value = await condition();
      if (value) return value as Exclude<NonNullable<T>, false>;
      cause = undefined;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Waited ${timeoutMs} ms for ${what()}`, { cause });
    await sleep(pauseMs);
  }
}
