import { createNanoEvents } from "nanoevents";
import { type ErrorData, KikiError } from "../../lib/model/errors.ts";
import { pack, unpack } from "./codec.ts";
import { collectGarbageSoon } from "./garbage.ts";
import { type Host, startHost } from "./hosts.ts";
import { DAEMON, type FromActor, type Reply, type ToActor } from "./messages.ts";

const FIRST_RESTART_MS = 100;
const LAST_RESTART_MS = 60_000;
const SPARE_DELAY_MS = 600;

type Answer = (reply: Reply) => void;

interface Running {
  host: Host;
  callsSent: number;
  answers: Map<number, Answer>;
  unlisten: (() => void)[];
}

/** Carries calls and events between workers, starts each at its first call, and restarts one that dies. */
export class Bus {
  private readonly running = new Map<string, Running>();
  private readonly restartDelays = new Map<string, number>();
  private readonly events = createNanoEvents<Record<string, (body: Uint8Array<ArrayBuffer>) => void>>();
  private lastCallId = 0;
  /** A controller that is already loaded, so that a new thread does not wait for one. */
  private spare: Host | undefined;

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
    const host = kind === "controller" ? this.takeSpare() : startHost(kind);
    const actor: Running = { host, callsSent: 0, answers: new Map(), unlisten: [] };
    const startedAt = Date.now();
    this.running.set(address, actor);
    host.on("message", (message: FromActor) => this.receive(address, actor, message));
    host.on("error", (error: Error) => this.log(`${address} died: ${error.stack}`));
    host.on("exit", () => {
      if (this.running.get(address) !== actor) return;
      this.forget(address, actor);
      this.restartLater(address, Date.now() - startedAt);
    });
    post(actor, { kind: "become", address, home: this.home });
    return actor;
  }

  keepSpare(): void {
    setTimeout(() => {
      this.spare ??= startHost("controller").on("error", () => {
        this.spare = undefined;
      });
    }, SPARE_DELAY_MS);
  }

  private takeSpare(): Host {
    const host = this.spare?.removeAllListeners("error") ?? startHost("controller");
    this.spare = undefined;
    this.keepSpare();
    return host;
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
    collectGarbageSoon();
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
        void actor.host.terminate();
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
    for (const topic of ["actor.stopped", `actor.stopped:${address}`])
      this.events.emit(topic, pack({ actor: address }));
  }

  private restartLater(address: string, livedMs: number): void {
    const lastDelayMs = livedMs > LAST_RESTART_MS ? undefined : this.restartDelays.get(address);
    const delayMs = lastDelayMs ? Math.min(lastDelayMs * 2, LAST_RESTART_MS) : FIRST_RESTART_MS;
    this.restartDelays.set(address, delayMs);
    setTimeout(() => this.start(address), delayMs);
  }
}

function post({ host }: Running, message: ToActor): void {
  host.postMessage(message);
}
