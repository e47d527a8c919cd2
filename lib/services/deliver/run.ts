import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { repoJj } from "../../adapters/jj/repo-files.ts";
import type { Jj } from "../../adapters/jj/runner.ts";
import { diffTree } from "../../adapters/jj/trees.ts";
import { readTextFile } from "../../adapters/text-file.ts";
import { type LoadedConfig, loadConfig } from "../../config/load.ts";
import { type Delivery, gistOf, type Job } from "../../model/deliver/delivery.ts";
import { advanceBrief, type BriefEvent, type Progress } from "../../model/deliver/fleet.ts";
import type { Trouble } from "../../model/deliver/types.ts";
import { errorData, KikiError } from "../../model/errors.ts";
import { repoPaths } from "../../model/home.ts";
import type { Repo } from "../../model/repo.ts";
import { shellQuote } from "../../model/text.ts";
import { type Thread, takesCascades } from "../../model/thread.ts";
import type { Environment } from "../../ports/run.ts";
import type { Events } from "../events.ts";
import { inheritable } from "../threads/furnish.ts";
import type { World } from "../world.ts";

export const digest = (text: string) => createHash("sha256").update(text).digest("hex");

/** A delivery while the actor works on it. Every change is stored before anything is done about it. */
export class DeliveryRun {
  /** Lets a fleet that is under way look again at what it can start. */
  wakeFleet: (() => void) | undefined;
  /** When a person who will show the plan themselves last called. */
  attendedAt = 0;
  readonly db;
  readonly jj: Jj;
  readonly root: string;

  constructor(
    readonly world: World,
    readonly repo: Repo,
    public delivery: Delivery,
    public jobs: Job[],
  ) {
    this.db = world.repoDb(repo.id);
    this.jj = repoJj(world, repo, "deliver");
    this.root = repo.root;
  }

  save(patch: Partial<Delivery>, jobs?: Job[]): Promise<void> {
    this.delivery = { ...this.delivery, ...patch };
    this.jobs = jobs ?? this.jobs;
    return this.db.saveDelivery(this.delivery, jobs);
  }

  note(job: Job, patch: Partial<Progress>): Promise<void> {
    job.progress = { ...job.progress, ...patch };
    return this.db.saveBriefProgress(this.delivery.id, job.progress);
  }

  record(job: Job, event: BriefEvent): Promise<void> {
    return this.note(job, advanceBrief(job.progress, event, this.delivery.attempts));
  }

  /** The manifests of one epic share a folder, and each run leaves its own there. */
  manifestFile(kind: "draft" | "approved", runId = this.delivery.id): string {
    const { directory } = repoPaths(this.world.home, this.repo.id);
    const epic = this.delivery.epic ? digest(this.delivery.epic).slice(0, 8) : "no-epic";
    return join(directory, "manifests", epic, `${runId}${kind === "draft" ? "" : ".approved"}.yaml`);
  }

  isEdited(): boolean {
    const { manifest, digest: known } = this.delivery;
    return manifest !== null && existsSync(manifest) && digest(readTextFile(manifest, "manifest")) !== known;
  }

  /** Gives the first answer of `look` that is not null, asking again after each of the events. */
  async until<Answer>(
    events: (keyof Events)[],
    threadId: string | undefined,
    signal: AbortSignal,
    look: () => Promise<Answer | null>,
  ): Promise<Answer> {
    let wake = () => {};
    const poke = () => wake();
    const stops = events.map((name) => this.world.on(name, poke, threadId));
    signal.addEventListener("abort", poke);
    try {
      for (;;) {
        signal.throwIfAborted();
        const changed = new Promise<void>((resolve) => {
          wake = resolve;
        });
        const answer = await look();
        if (answer !== null) return answer;
        await changed;
      }
    } finally {
      signal.removeEventListener("abort", poke);
      for (const stop of stops) stop();
    }
  }

  /** The user's. It is never stored, so after a restart the run waits for their next call. */
  async environment(signal: AbortSignal): Promise<Environment> {
    const env = await this.until(["environment.supplied"], undefined, signal, async () => {
      const found = await this.world.coordinator.environment(this.delivery.id);
      if (!found) await this.save({ waiting: "The daemon restarted. Any kk command lets the run go on." });
      return found;
    });
    if (this.delivery.waiting) await this.save({ waiting: null });
    return inheritable(env);
  }

  settings(env: Environment): LoadedConfig {
    return loadConfig({ home: this.world.home, repo: this.repo, env });
  }

  /** The brief's thread, which a person may have closed at any time. */
  async openThread({ progress }: Job): Promise<Thread> {
    const thread = await this.db.findThread(progress.thread?.id ?? "");
    if (thread && takesCascades(thread)) return thread;
    const name = shellQuote(thread?.name ?? progress.id);
    if (!thread || thread.lifecycle.startsWith("Destroy")) {
      throw new KikiError("failed", "its thread was destroyed", "if the brief should start over");
    }
    if (thread.error) throw new KikiError("failed", thread.error.message, `run \`kk repair ${name}\``);
    throw new KikiError(
      "failed",
      "its thread was closed before it shipped; the work is kept",
      `run \`kk reopen ${name}\``,
    );
  }

  /** The thread with this id, once its creation has ended. Null if it was never made, or was undone. */
  async madeThread(id: string, signal: AbortSignal): Promise<Thread | null> {
    const [thread] = await this.until(["thread.changed"], id, signal, async () => {
      const found = await this.db.findThread(id);
      return found?.lifecycle === "Creating" ? null : [found];
    });
    return thread && thread.lifecycle !== "CreateFailed" && thread.lifecycle !== "Destroyed" ? thread : null;
  }

  async changedPaths(from: string, to: string): Promise<string[]> {
    const { operation } = await this.world.watcher.view(this.repo.id);
    return (await diffTree(this.jj, operation, from, to)).map(({ path }) => path);
  }

  notify(what: string, { error }: Trouble): void {
    const about = { repoId: this.repo.id, threadId: null, title: `Delivery ${this.delivery.name}: ${what}` };
    this.world.emit("notification", { kind: "delivery_needs_human", ...about, body: gistOf(error) });
  }

  troubleOf(error: unknown): Trouble {
    if (!(error instanceof KikiError)) this.world.log(`delivery ${this.delivery.id}`, error);
    const { message, hint = "mend that" } = errorData(error);
    const step = hint.replace(/,? (then|and) run the command again$/, "");
    return {
      error: message,
      next: `${step.charAt(0).toUpperCase()}${step.slice(1)}, then run \`kk deliver resume\`.`,
    };
  }
}
