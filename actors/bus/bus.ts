import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { createNanoEvents } from "nanoevents";
import { type ErrorData, KikiError } from "../../lib/model/errors.ts";
import { pack, unpack } from "./codec.ts";
import { DAEMON, type FromActor, type Reply, type ToActor } from "./messages.ts";

const FIRST_RESTART_MS = 100;
const LAST_RESTART_MS = 60_000;
const SPARE_DELAY_MS = 300;

type Answer = (reply: Reply) => void;

interface Running {
  worker: Worker;
  callsSent: number;
  answers: Map<number, Answer>;
  unlisten: (() => void)[];
}

function startWorker(kind: string): Worker {
  // A small young generation keeps an idle worker small.
  return new Worker(join(__dirname, `actor-${kind}.cjs`), {
    resourceLimits: { maxYoungGenerationSizeMb: 2 },
    // Node misses that a socket has closed its descriptor, and as the worker ends would close whatever has that number.
    trackUnmanagedFds: false,
  });
}

/** Carries calls and events between workers, starts each at its first call, and restarts one that dies. */
export class Bus {
  private readonly running = new Map<string, Running>();
  private readonly restartDelays = new Map<string, number>();
  private readonly events = createNanoEvents<Record<string, (body: Uint8Array<ArrayBuffer>) => void>>();
  private lastCallId = 0;
  /** A controller that is already loaded, so that a new thread does not wait for one. */
  private spare: Worker | undefined;

  constructor(
    private readonly home: string,
    private readonly log: (text: string) => void,
    private readonly onCall: (method: string) => void,
  ) {}

  call(to: string, method: string, ...args: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) =>
      this.forward(to, method, pack(args), (reply) =>
        "error" in reply ? reject(KikiError.from(reply.error)) : resolve(unpack(reply.body)),
      ),
    );
  }

  start(address: string): Running {
    const known = this.running.get(address);
    if (known) return known;
    const [kind = ""] = address.split(":");
    const worker = kind === "controller" ? this.takeSpare() : startWorker(kind);
    const actor: Running = { worker, callsSent: 0, answers: new Map(), unlisten: [] };
    const startedAt = Date.now();
    this.running.set(address, actor);
    worker.on("message", (message: FromActor) => this.receive(address, actor, message));
    worker.on("error", (error: Error) => this.log(`${address} died: ${error.stack}`));
    worker.on("exit", () => {
      if (this.running.get(address) !== actor) return;
      this.forget(address, actor);
      this.restartLater(address, Date.now() - startedAt);
    });
    post(actor, { kind: "become", address, home: this.home });
    return actor;
  }

  keepSpare(): void {
    setTimeout(() => {
      this.spare ??= startWorker("controller").on("error", () => {
        this.spare = undefined;
      });
    }, SPARE_DELAY_MS);
  }

  private takeSpare(): Worker {
    const worker = this.spare?.removeAllListeners("error") ?? startWorker("controller");
    this.spare = undefined;
    this.keepSpare();
    return worker;
  }

  private forward(to: string, method: string, body: Uint8Array<ArrayBuffer>, answer: Answer): void {
    const id = ++this.lastCallId;
    if (to === DAEMON) {
      answer({ kind: "reply", id, body: pack(null) });
      this.onCall(method);
      return;
    }
    const actor = this.start(to);
    actor.callsSent++;
    actor.answers.set(id, answer);
    post(actor, { kind: "call", id, method, body });
  }

  private receive(address: string, actor: Running, message: FromActor): void {
    if (this.running.get(address) !== actor) return;
    switch (message.kind) {
      case "call":
        this.forward(message.to, message.method, message.body, (reply) =>
          post(actor, { ...reply, id: message.id }),
        );
        break;
      case "reply":
        actor.answers.get(message.id)?.(message);
        actor.answers.delete(message.id);
        break;
      case "event":
        for (const topic of message.topics) this.events.emit(topic, message.body);
        break;
      case "listen": {
        const { topic } = message;
        actor.unlisten.push(this.events.on(topic, (body) => post(actor, { kind: "event", topic, body })));
        break;
      }
      case "log":
        this.log(`${address}: ${message.text}`);
        break;
      case "retire":
        if (message.callsSeen !== actor.callsSent) break;
        this.forget(address, actor);
        void actor.worker.terminate();
    }
  }

  private forget(address: string, actor: Running): void {
    const error: ErrorData = {
      kind: "failed",
      message: `the daemon's ${address.split(":")[0]} failed, and is being restarted`,
      hint: "run the command again; `kk daemon logs` has the details",
    };
    this.running.delete(address);
    for (const unlisten of actor.unlisten) unlisten();
    for (const [id, answer] of actor.answers) answer({ kind: "reply", id, error });
    this.events.emit("actor.stopped", pack({ actor: address }));
  }

  private restartLater(address: string, livedMs: number): void {
    const lastDelayMs = livedMs > LAST_RESTART_MS ? undefined : this.restartDelays.get(address);
    const delayMs = lastDelayMs ? Math.min(lastDelayMs * 2, LAST_RESTART_MS) : FIRST_RESTART_MS;
    this.restartDelays.set(address, delayMs);
    setTimeout(() => this.start(address), delayMs);
  }
}

function post({ worker }: Running, message: ToActor): void {
  worker.postMessage(message);
}
