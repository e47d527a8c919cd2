import { parentPort } from "node:worker_threads";
import { createNanoEvents } from "nanoevents";
import { run } from "../../lib/adapters/run.ts";
import { errorData, KikiError } from "../../lib/model/errors.ts";
import type { RunResult } from "../../lib/ports/run.ts";
import type { AnyHandlers } from "../../lib/services/handler.ts";
import { type Link, worldOver } from "../../lib/services/link.ts";
import { serving } from "../../lib/services/serve.ts";
import type { World } from "../../lib/services/world.ts";
import { pack, unpack } from "./codec.ts";
import { collectGarbageSoon } from "./garbage.ts";
import { type FromActor, type Reply, SPAWNER, type ToActor } from "./messages.ts";

export interface Actor {
  /** What other actors may call. */
  api?: object;
  /** The wire methods that it serves. */
  handlers?: AnyHandlers;
}

type Setup = (world: World, link: Link) => Actor | Promise<Actor>;
type Api = Record<string, (...args: unknown[]) => unknown>;

/** Starting a program copies the daemon's page tables and stalls all its threads. Past this size that shows. */
const HEAVY_BYTES = 160 * 2 ** 20;

let wasHeavy = false;
function isHeavy(): boolean {
  wasHeavy ||= process.memoryUsage.rss() > HEAVY_BYTES;
  return wasHeavy;
}

function post(message: FromActor): void {
  if (parentPort) parentPort.postMessage(message);
  // The spawner outlives a killed daemon until its programs have ended, and then has nobody to tell.
  else process.send?.(message, () => {});
}

function log(message: string, error?: unknown): void {
  const detail =
    error instanceof Error && !(error instanceof KikiError) ? error.stack : errorData(error).message;
  post({ kind: "log", text: error === undefined ? message : `${message}: ${detail}` });
}

function become(address: string, home: string, setup: Setup): (message: ToActor) => void {
  const events = createNanoEvents<Record<string, (payload: unknown) => void>>();
  const topics = new Set<string>();
  const awaited = new Map<number, (reply: Reply) => void>();
  let lastCallId = 0;
  let callsSeen = 0;
  let callsOpen = 0;
  let wantsToRetire = () => false;

  // On a later turn, so that work which has just been answered can make its next call.
  const retireIfIdle = () =>
    wantsToRetire() &&
    setImmediate(() => {
      if (wantsToRetire() && callsOpen === 0 && awaited.size === 0) post({ kind: "retire", callsSeen });
    });

  const link: Link = {
    actor: address,
    home,
    run: (program, args, options) =>
      options?.signal || !isHeavy()
        ? run(program, args, options)
        : (link.call(SPAWNER, "run", [program, args, options]) as Promise<RunResult>),
    log,
    call: (to, method, args) =>
      new Promise((resolve, reject) => {
        const id = ++lastCallId;
        post({ kind: "call", id, to, method, body: pack(args) });
        awaited.set(id, (reply) =>
          "error" in reply ? reject(KikiError.from(reply.error)) : resolve(unpack(reply.body)),
        );
      }),
    emit(name, payload) {
      const { threadId, threadIds = threadId ? [threadId] : [] } = payload as {
        threadId?: string | null;
        threadIds?: string[];
      };
      post({ kind: "event", topics: [name, ...threadIds.map((id) => `${name}:${id}`)], body: pack(payload) });
    },
    on(name, listener, about) {
      const topic = about ? `${name}:${about}` : name;
      if (!topics.has(topic)) post({ kind: "listen", topic });
      topics.add(topic);
      return events.on(topic, async (payload) => {
        try {
          await listener(payload as never);
        } catch (error) {
          log(`on ${name}`, error);
        }
      });
    },
    retire(wanted = () => true) {
      wantsToRetire = wanted;
      retireIfIdle();
    },
  };

  const world = worldOver(link);
  const ready = (async () => {
    const { api, handlers } = await setup(world, link);
    return { ...api, ...(handlers && { serve: serving(world, handlers) }), wake() {} } as Api;
  })();
  ready.catch((error) => {
    log("could not start", error);
    link.retire();
  });

  async function answer({ id, method, body }: Extract<ToActor, { kind: "call" }>): Promise<void> {
    callsSeen++;
    callsOpen++;
    try {
      const called = (await ready)[method];
      if (!called) throw new Error(`${address} has no ${method}`);
      post({ kind: "reply", id, body: pack(await called(...(unpack(body) as unknown[]))) });
    } catch (error) {
      if (!(error instanceof KikiError)) log(method, error);
      post({ kind: "reply", id, error: errorData(error) });
    }
    callsOpen--;
    retireIfIdle();
  }

  return (message) => {
    if (message.kind === "call") void answer(message);
    if (message.kind === "event") events.emit(message.topic, unpack(message.body));
    if (message.kind === "reply") {
      awaited.get(message.id)?.(message);
      awaited.delete(message.id);
      retireIfIdle();
    }
  };
}

/** Makes this worker or process an actor. Calls wait until `setup` has finished. */
export function runActor(setup: Setup): void {
  // Background work that fails must not take the actor's other work with it.
  process.on("unhandledRejection", (error) => log("background work failed", error));
  collectGarbageSoon();
  let receive: ((message: ToActor) => void) | undefined;
  (parentPort ?? process).on("message", (message: ToActor) => {
    if (message.kind === "become") receive = become(message.address, message.home, setup);
    else receive?.(message);
    collectGarbageSoon();
  });
}
