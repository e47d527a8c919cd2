import { errorData } from "../../model/errors.ts";
import { awaitsRemoteUpdate } from "../../model/publish/merge.ts";
import { pollDelayMs } from "../../model/publish/poll.ts";
import type { Publication } from "../../model/publish/publication.ts";
import { ForgeError } from "../../ports/forge.ts";
import type { Environment } from "../../ports/run.ts";
import { publishSaga, remoteUpdateSaga } from "../../sagas/publish.ts";
import { resumeSaga } from "../../sagas/runner.ts";
import { takeInSaga } from "../../sagas/take-in.ts";
import { requestApproval } from "../approvals.ts";
import type { World } from "../world.ts";
import { absorbPulls } from "./merges.ts";
import { type PublishData, planFor, planHolds } from "./planning.ts";
import { openSite, pollMs, type Site } from "./site.ts";

export const REMOTE_UPDATE = { kind: "remote update", ready: false, refresh: false } as const;

/**
 * All of one repo's dealings with its forge, one at a time. So a publish never starts beside an unfinished one,
 * and a slow poll never overwrites what a publish has just stored.
 */
export class Desk {
  #queue: Promise<unknown> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #polling = false;
  #failures = 0;
  #resumed = false;

  constructor(
    private readonly world: World,
    private readonly repoId: string,
  ) {}

  work<Result>(env: Environment, work: (site: Site) => Promise<Result>): Promise<Result> {
    const { world, repoId } = this;
    const result = this.#queue.then(async () => {
      const site = openSite(world, await world.repo(repoId), env);
      if (!this.#resumed) {
        const host = () => ({ world, repoId, context: { ...site } });
        for (const saga of [publishSaga, remoteUpdateSaga]) await resumeSaga(host(), saga);
        await resumeSaga(host(), takeInSaga);
        this.#resumed = true;
      }
      return work(site);
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  /** Polls from now on, for as long as any pull request needs it. */
  watch(firstAfterMs = 0): void {
    if (this.#polling) return;
    this.#polling = true;
    this.#schedule(firstAfterMs);
  }

  /** The environment is the user's, so after a restart this waits for their next `kk`. */
  async #unattended(work: (site: Site) => Promise<unknown>): Promise<boolean> {
    const env = (await this.world.coordinator.environment(`forge:${this.repoId}`)) ?? null;
    if (env) await this.work(env, work);
    return env !== null;
  }

  #schedule(delayMs: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(async () => {
      const stop = (error: unknown) => {
        this.world.log("polling", error);
        return false;
      };
      if (!(await this.#unattended((site) => this.#poll(site)).catch(stop))) this.#polling = false;
    }, delayMs);
  }

  async #poll(site: Site): Promise<void> {
    const polled = await site.db.polledPublications();
    this.#polling = polled.length > 0;
    if (!this.#polling) return;
    let askedMs = 0;
    try {
      await refreshPulls(site, polled);
      this.#failures = 0;
      await proposeRemoteUpdates(site, { again: true });
    } catch (error) {
      if (this.#failures++ === 0) this.world.log(`polling ${site.repo.name}: ${errorData(error).message}`);
      if (error instanceof ForgeError) askedMs = (error.retryAtMs ?? 0) - Date.now();
      for (const { threadId } of await site.db.polledPublications())
        await notePollFailure(site, threadId, error);
    }
    this.#schedule(pollDelayMs(pollMs(site), this.#failures, askedMs));
  }

  /** A thread has moved onto its merged parent. */
  async propose(): Promise<void> {
    await this.#unattended((site) => proposeRemoteUpdates(site, { again: false }));
  }
}

export async function notePollFailure(
  { db }: Pick<Site, "db">,
  threadId: string,
  error: unknown,
): Promise<void> {
  const passes = error instanceof ForgeError && (error.fault === "offline" || error.fault === "rate-limited");
  const { message, hint } = errorData(error);
  await db.patchPublication(threadId, { pollFailure: passes ? "offline" : { message, hint } });
}

export async function refreshPulls(site: Site, publications: readonly Publication[]): Promise<void> {
  const host = publications.at(-1)?.destination?.host;
  if (!host) return;
  const pulls = await site.forge.pulls(
    host,
    publications.flatMap(({ pull }) => pull?.id ?? []),
  );
  await absorbPulls(site, pulls);
}

/** With `again`, a plan that has expired or no longer fits is replaced. One that was declined is not. */
async function proposeRemoteUpdates(site: Site, { again }: { again: boolean }): Promise<void> {
  const { world, db, repo } = site;
  for (const thread of (await db.threads()).filter(awaitsRemoteUpdate)) {
    const { proposal } = await db.publication(thread.id);
    if (proposal && !(again && (await isOutOfDate(site, proposal)))) continue;
    try {
      const plan = await planFor(site, thread, REMOTE_UPDATE);
      if (!plan) continue;
      const request = {
        method: "thread.remoteUpdate",
        args: { thread: thread.id },
        requestedBy: "kiki",
        plan,
      };
      const isNews = !proposal || "problem" in proposal;
      const { id } = await requestApproval(
        world,
        { ...request, repoId: repo.id, threadId: thread.id },
        isNews,
      );
      await db.patchPublication(thread.id, { proposal: { id } });
    } catch (error) {
      await db.patchPublication(thread.id, { proposal: { problem: errorData(error).message } });
    }
  }
}

async function isOutOfDate(site: Site, proposal: NonNullable<Publication["proposal"]>): Promise<boolean> {
  const approval = "id" in proposal ? await site.db.approval(proposal.id) : null;
  // A plan that was used, with the update still to do, failed or only took in someone's commits.
  if (approval?.state !== "waiting") return approval?.state !== "void";
  return (
    Date.parse(approval.expiresAt) <= Date.now() || !(await planHolds(site, approval.data as PublishData))
  );
}
