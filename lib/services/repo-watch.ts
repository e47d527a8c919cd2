import { existsSync, type FSWatcher, watch } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readOperations } from "../adapters/jj/op-log.ts";
import { opHeads, opHeadsDirectory, repoJj } from "../adapters/jj/repo-files.ts";
import { byChange } from "../adapters/jj/rewrites.ts";
import { readTrunkClues } from "../adapters/jj/trunk.ts";
import { readHead, readView, type TrunkName } from "../adapters/jj/view.ts";
import { loadConfig } from "../config/load.ts";
import { isPlain, mergedByAccident, missedOperations, turnsBack } from "../model/cascade/operations.ts";
import { KikiError } from "../model/errors.ts";
import type { Repo } from "../model/repo.ts";
import { headOf, type RepoView, type Revision, revisionOf } from "../model/repo-view.ts";
import { singleFlight } from "../model/single-flight.ts";
import { shellQuote } from "../model/text.ts";
import { isOpen, type Thread } from "../model/thread.ts";
import { chooseTrunk } from "../model/trunk.ts";
import type { Frontier } from "../store/operations.ts";
import type { Sighting } from "./watcher.ts";
import type { World } from "./world.ts";

const QUIET_MS = 40;
const HEAD_SWAP_MS = 3;
const FIRST_WALK = 16;
const REMEMBERED_OPERATIONS = 32;
const REMEMBERED_PLAIN = 256;

/** Commits that the cascade may move a thread onto, and that no workspace need be on. */
function pinsOf(threads: Thread[]): string[] {
  const closedParents = threads.filter(({ id }) =>
    threads.some(
      (child) => isOpen(child) && child.follows?.parentId === id && child.follows.state === "dormant",
    ),
  );
  return [
    ...threads.flatMap(({ move }) => move?.onto ?? []),
    ...closedParents.flatMap(({ checkpoint }) => (checkpoint ? byChange(checkpoint.change) : [])),
  ];
}

/** Turns one repo's op log into views. It reads at pinned operations, so it never snapshots. */
export class RepoWatch {
  private files: FSWatcher | undefined;
  private latest: (Sighting & { asked: string }) | undefined;
  private frontier: Frontier | null | undefined;
  private guessedTrunk: { name: string | null; among: string } | undefined;
  private readonly headsAt = new Map<string, Map<string, Revision>>();
  private readonly pauses = new Map<string, { ended: Promise<void>; end(): void }>();
  private waking = false;
  private wokenAgain = false;
  private stopped = false;

  readonly look = singleFlight(() => this.read());

  constructor(
    private readonly world: World,
    private readonly repo: Repo,
  ) {
    void this.wake();
  }

  stop(): void {
    this.stopped = true;
    this.files?.close();
  }

  /** Looks at once, and then at most once in each quiet interval. */
  async wake(): Promise<void> {
    this.wokenAgain = true;
    if (this.waking) return;
    this.waking = true;
    while (this.wokenAgain && !this.stopped) {
      this.wokenAgain = false;
      // Whoever needs the view is told why there is none.
      await this.look().catch(() => this.world.emit("view.changed", { repoId: this.repo.id }));
      await sleep(QUIET_MS);
    }
    this.waking = false;
  }

  pause(holder: string): void {
    let end = () => {};
    const ended = new Promise<void>((resolve) => {
      end = resolve;
    });
    this.resume(holder);
    this.pauses.set(holder, { ended, end });
  }

  resume(holder: string): void {
    this.pauses.get(holder)?.end();
    this.pauses.delete(holder);
  }

  async forgetRace(): Promise<void> {
    if (!this.frontier || !this.latest) return;
    this.frontier = { ...this.frontier, raced: false };
    this.latest.raced = false;
    await this.world.repoDb(this.repo.id).advanceFrontier(this.frontier, []);
    this.world.emit("view.changed", { repoId: this.repo.id });
  }

  async headAt(operation: string, workspaceName: string): Promise<Revision | null> {
    const heads = this.headsAt.get(operation) ?? new Map<string, Revision>();
    const head = heads.get(workspaceName) ?? (await readHead(this.jj, operation, workspaceName));
    if (head) this.remember(operation, heads.set(workspaceName, head));
    return head;
  }

  private get jj() {
    return repoJj(this.world, this.repo, "watch");
  }

  private watchFiles(): void {
    const { root } = this.repo;
    if (!existsSync(join(root, ".jj", "repo"))) {
      this.files?.close();
      this.files = undefined;
      const hint = `put it back, or run \`kk repo unregister ${shellQuote(root)}\``;
      throw new KikiError("failed", `the repo at ${root} is gone`, hint);
    }
    if (this.stopped) return;
    this.files ??= watch(opHeadsDirectory(root), { persistent: false }, () => void this.wake()).on(
      "error",
      () => {
        this.files = undefined;
      },
    );
  }

  private async headOperation(): Promise<string> {
    for (let tries = 0; tries < 100; tries++) {
      for (const { ended } of this.pauses.values()) await ended;
      const [head, another] = opHeads(this.repo.root);
      if (head && !another) return head;
      // jj adds the new head before it removes the old. Two that stay are merged, as any jj command would.
      if (tries % 4 === 3) await this.jj.write(["op", "log", "-n", "1"]);
      else await sleep(HEAD_SWAP_MS);
    }
    throw new KikiError("failed", "jj's operation log has no single head", "run `jj op log` in the repo");
  }

  private async read(): Promise<Sighting> {
    this.watchFiles();
    const db = this.world.repoDb(this.repo.id);
    const threads = await db.threads();
    const pins = pinsOf(threads);
    const settings = loadConfig({ home: this.world.home, repo: this.repo }).config.repo;
    const asked = JSON.stringify([pins, settings]);
    const operation = await this.headOperation();
    const before = this.latest;
    if (before?.view.operation === operation && before.asked === asked) return before;

    this.frontier ??= await db.frontier();
    const view = await this.viewWithTrunk(operation, settings, threads, pins);
    const { newest, missed } = this.walk(operation);
    const hasTwins = Object.values(view.commits).some(({ divergent }) => divergent);
    const raced = hasTwins && (!!this.frontier?.raced || mergedByAccident(missed, newest));
    const frontier = { operation, at: newest[0]?.at ?? "", raced };
    await db.advanceFrontier(
      frontier,
      missed.flatMap(({ id, purpose }) => (purpose ? { id, purpose } : [])),
    );
    this.frontier = frontier;

    const walked = missed.map(({ id }) => id);
    const plainSince = missed.every(isPlain)
      ? [...(before?.plainSince ?? []), ...walked, operation]
      : [operation];
    const beforeUndo = [
      ...(before?.beforeUndo ?? []),
      ...missed.filter(turnsBack).flatMap(({ parents }) => parents),
    ];
    this.latest = {
      ...{ view, raced, asked, lastOperationAt: frontier.at },
      plainSince: [...new Set(plainSince)].slice(-REMEMBERED_PLAIN),
      beforeUndo: beforeUndo.slice(-REMEMBERED_OPERATIONS),
    };
    this.rememberHeads(view);
    this.world.emit("view.changed", { repoId: this.repo.id });
    return this.latest;
  }

  /** Reads further back until the frontier, and every fork since, is in sight. */
  private walk(operation: string) {
    for (let limit = FIRST_WALK; ; limit *= 8) {
      const newest = readOperations(this.repo.root, operation, limit);
      const missed = missedOperations(newest, this.frontier?.operation ?? operation);
      if (missed) return { newest, missed };
    }
  }

  private async viewWithTrunk(
    operation: string,
    settings: { trunk: string | null; remote: string | null },
    threads: Thread[],
    pins: string[],
  ) {
    const remote = settings.remote ?? "origin";
    const viewOf = (name: string | null) =>
      readView(this.jj, operation, name ? ({ name, remote } satisfies TrunkName) : null, pins);
    if (settings.trunk) return viewOf(settings.trunk);

    const threadBookmarks = threads.map(({ bookmark }) => bookmark);
    const others = ({ bookmarks }: RepoView) =>
      [...bookmarks.keys()]
        .filter((name) => !threadBookmarks.includes(name))
        .sort()
        .join();
    const { guessedTrunk } = this;
    const view = guessedTrunk && (await viewOf(guessedTrunk.name));
    // A guess stands while that bookmark does; no guess stands until the bookmarks change.
    if (view && (view.trunk || others(view) === guessedTrunk.among)) return view;
    const name = chooseTrunk(await readTrunkClues(this.jj, operation, remote), threadBookmarks);
    const guessed = await viewOf(name);
    this.guessedTrunk = { name, among: others(guessed) };
    return guessed;
  }

  private rememberHeads(view: RepoView): void {
    const heads = [...view.workspaces.keys()].flatMap((name) => {
      const head = headOf(view, name);
      return head ? [[name, revisionOf(head)] as const] : [];
    });
    this.remember(view.operation, new Map(heads));
  }

  private remember(operation: string, heads: Map<string, Revision>): void {
    this.headsAt.set(operation, heads);
    const [oldest] = this.headsAt.keys();
    if (oldest && this.headsAt.size > REMEMBERED_OPERATIONS) this.headsAt.delete(oldest);
  }
}
