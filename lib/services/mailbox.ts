import { AsyncLocalStorage } from "node:async_hooks";
import type { ThreadContext } from "./controller-contract.ts";

/** Runs one step at a time, urgent ones first. */
export function mailbox(): ThreadContext["step"] {
  const urgent: (() => void)[] = [];
  const ordinary: (() => void)[] = [];
  const within = new AsyncLocalStorage<object>();
  let current: object | null = null;

  return async (work, options) => {
    if (current && within.getStore() === current) return work();
    const turn = {};
    if (current) await new Promise<void>((start) => (options?.urgent ? urgent : ordinary).push(start));
    current = turn;
    try {
      return await within.run(turn, work);
    } finally {
      const next = urgent.shift() ?? ordinary.shift();
      // The mailbox stays taken until the next step has begun, so that a newcomer cannot slip in.
      current = next ? {} : null;
      next?.();
    }
  };
}
