import { setTimeout as sleep } from "node:timers/promises";
import { KikiError } from "../lib/model/errors.ts";
import { type Client, type ConnectOptions, connect, connectIfRunning } from "./client.ts";
import type { WireEvents } from "./events.ts";

const FIRST_RETRY_MS = 50;
const LAST_RETRY_MS = 1000;

export interface Subscriber extends ConnectOptions {
  on: { [Name in keyof WireEvents]?: (payload: WireEvents[Name]) => void };
  /** Runs on each connection, once events flow: fetch the present state here. */
  onConnect(client: Client): void | Promise<void>;
  onDisconnect?(): void;
}

/**
 * Listens until `signal` aborts, reconnecting as needed. It restarts a daemon that crashed, but waits for
 * one that was stopped. It rejects with any error that a new connection would not cure.
 */
export async function subscribe(subscriber: Subscriber, signal: AbortSignal): Promise<void> {
  const listeners = subscriber.on as Record<string, (payload: unknown) => void>;
  let client: Client | null = await connect(subscriber);
  let stopped = false;
  let retryMs = FIRST_RETRY_MS;
  signal.addEventListener("abort", () => client?.close());

  while (!signal.aborted) {
    if (client) {
      client.onEvent = (event, payload) => listeners[event]?.(payload);
      client.onClose = (orderly) => {
        stopped = orderly;
        subscriber.onDisconnect?.();
      };
      try {
        await client.call("subscribe", { events: Object.keys(listeners) });
        await subscriber.onConnect(client);
        retryMs = FIRST_RETRY_MS;
      } catch (error) {
        const lost = error instanceof KikiError && error.kind === "unavailable";
        client.close();
        if (!lost) throw error;
      }
      await client.closed;
    }
    await sleep(retryMs, null, { signal }).catch(() => {});
    if (signal.aborted) break;
    retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
    // An overlay left open must not replace the daemon of a newer kk.
    const again = { ...subscriber, anyBuild: true };
    client = await (stopped ? connectIfRunning(again) : connect(again)).catch(() => null);
  }
  client?.close();
}
