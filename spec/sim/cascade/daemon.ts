import { createNanoEvents } from "nanoevents";
import { run } from "../../../lib/adapters/run.ts";
import { classifier } from "../../../lib/services/cascade/classifier.ts";
import { cascadePart } from "../../../lib/services/cascade/controller.ts";
import { coordinator } from "../../../lib/services/coordinator.ts";
import { type Link, worldOver } from "../../../lib/services/link.ts";
import { mailbox } from "../../../lib/services/mailbox.ts";
import { watcher } from "../../../lib/services/watcher.ts";
import { databases } from "../../../lib/store/databases.ts";

export const KILLED = Symbol("killed");
const never = new Promise<never>(() => {});

/**
 * The daemon's own store, watcher, classifier, locks and cascade, on real jj, in this process. Every program
 * that it runs and every call between its actors is a step, and it can be killed between any two.
 */
export class SimulatedDaemon {
  readonly world;
  readonly errors: string[] = [];
  /** Awaited before each of the daemon's jj commands that can write. */
  beforeWrite = async () => {};
  #stepsLeft = Number.POSITIVE_INFINITY;
  #dead = false;
  #onDeath = () => {};
  readonly #died = new Promise<typeof KILLED>((resolve) => {
    this.#onDeath = () => resolve(KILLED);
  });
  readonly #events = createNanoEvents();
  readonly #programs = new Set<Promise<unknown>>();
  readonly #actors = {};
  readonly #parts = new Map();
  readonly #store;

  constructor(readonly home: string) {
    this.world = this.#worldOf("test");
    this.#store = databases(home, this.world.emit);
    Object.assign(this.#actors, {
      store: this.#store,
      coordinator: coordinator(this.#worldOf("coordinator")),
      watcher: watcher(this.#worldOf("watcher")),
      cascade: classifier(this.#worldOf("cascade")),
    });
  }

  #step(): boolean {
    if (--this.#stepsLeft < 0) this.kill();
    return !this.#dead;
  }

  #worldOf(actor: string) {
    const link: Link = {
      actor,
      home: this.home,
      retire() {},
      log: (message, error) => void this.errors.push(`${message}: ${error?.stderr ?? error?.stack}`),
      emit: (name, payload) => this.#events.emit(name, payload),
      on: (name, listener, threadId) =>
        this.#events.on(name, (payload) => {
          if (!threadId || payload.threadId === threadId) Promise.resolve(listener(payload)).catch(() => {});
        }),
      run: async (...call) => {
        if (call[1].some((word) => word.includes("hostname="))) await this.beforeWrite();
        if (!this.#step()) return never;
        const running = run(...call);
        this.#programs.add(running);
        const result = await running;
        this.#programs.delete(running);
        return this.#step() ? result : never;
      },
      call: async (to, method, args) => {
        await null;
        // Tells the watcher to close its handles, as the end of a process would.
        if (this.#dead) return args[1] === "repos" ? [] : never;
        if (
          args[1] !== undefined &&
          to === "store" &&
          /^(save|materialize|observe|advance)/.test(args[1]) &&
          !this.#step()
        )
          return never;
        return structuredClone(await this.#actors[to][method](...structuredClone(args)));
      },
    };
    return worldOver(link);
  }

  cascadeOf(repo, threadId: string) {
    if (!this.#parts.has(threadId)) {
      const world = this.#worldOf(`controller:${threadId}`);
      const db = world.repoDb(repo.id);
      const context = {
        world,
        repo,
        threadId,
        db,
        thread: () => db.thread(threadId),
        step: mailbox(),
        parts: {},
      };
      this.#parts.set(threadId, cascadePart(context));
    }
    return this.#parts.get(threadId);
  }

  /** Gives `KILLED` if the daemon was still at it after that many steps. */
  async within<Result>(steps: number, work: () => Promise<Result>) {
    this.#stepsLeft = steps;
    const result = await Promise.race([work(), this.#died]);
    this.#stepsLeft = Number.POSITIVE_INFINITY;
    return this.#dead ? KILLED : result;
  }

  kill() {
    if (this.#dead) return;
    this.#dead = true;
    this.#store.closeAll();
    this.#events.emit("repos.changed", {});
    this.#onDeath();
  }

  /** A jj that was running when the daemon died runs on to its end. */
  orphans = () => Promise.all(this.#programs);
}
