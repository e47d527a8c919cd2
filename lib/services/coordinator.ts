import { setTimeout as sleep } from "node:timers/promises";
import { type Claim, grantable } from "../model/locks.ts";
import type { Environment } from "../ports/run.ts";
import type { CoordinatorApi } from "./coordinator-contract.ts";
import type { World } from "./world.ts";

const QUIESCE_LIMIT_MS = 10_000;
const QUIESCE_STEP_MS = 25;

/** Grants the repos' locks, and holds the callers' environments in memory. */
export function coordinator(world: World): CoordinatorApi {
  const held = new Map<number, Claim>();
  const waiting = new Map<Claim, (ticket: number | null) => void>();
  const environments = new Map<string, Environment>();
  let latestEnvironment: Environment | null = null;
  // Tickets from before a restart of this actor must not match new ones.
  let lastTicket = Date.now() * 1000;
  let closed = false;

  function answer(claim: Claim, ticket: number | null): void {
    waiting.get(claim)?.(ticket);
    waiting.delete(claim);
  }

  function grant(): void {
    if (closed) return;
    for (const claim of grantable([...held.values()], [...waiting.keys()])) {
      held.set(claim.ticket, claim);
      answer(claim, claim.ticket);
    }
  }

  world.on("actor.stopped", ({ actor }) => {
    for (const claim of waiting.keys()) if (claim.holder === actor) answer(claim, null);
    for (const claim of held.values()) if (claim.holder === actor) held.delete(claim.ticket);
    grant();
  });

  return {
    async acquire(request) {
      const claim = { ...request, ticket: ++lastTicket };
      const granted = new Promise<number | null>((resolve) => waiting.set(claim, resolve));
      const giveUp = () => {
        answer(claim, null);
        grant();
      };
      const limit = request.waitMs === undefined ? undefined : setTimeout(giveUp, request.waitMs);
      grant();
      return granted.finally(() => clearTimeout(limit));
    },
    release(ticket) {
      held.delete(ticket);
      grant();
    },
    environment: (key = "") => environments.get(key) ?? latestEnvironment,
    rememberEnvironment(key, env) {
      if (env) environments.set(key, env);
      else environments.delete(key);
    },
    supplyEnvironment(env) {
      const first = latestEnvironment === null;
      latestEnvironment = env;
      if (first) world.emit("environment.supplied", {});
    },
    async quiesce() {
      closed = true;
      const writing = () => [...held.values()].some(({ kind }) => kind !== "merge");
      for (let waitedMs = 0; writing() && waitedMs < QUIESCE_LIMIT_MS; waitedMs += QUIESCE_STEP_MS) {
        await sleep(QUIESCE_STEP_MS);
      }
      // Lets the last writer store what it did.
      await sleep(QUIESCE_STEP_MS);
    },
  };
}
