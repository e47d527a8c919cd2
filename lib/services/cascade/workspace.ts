import { crashPoint } from "../../adapters/crash-point.ts";
import { pastFalseStaleness } from "../../adapters/jj/false-stale.ts";
import { dropBaseAndMoveFiles, dropScratch, foldEdits, park } from "../../adapters/jj/parking.ts";
import { checkoutOperation, isAtOperation } from "../../adapters/jj/repo-files.ts";
import { readFile, snapshot } from "../../adapters/jj/rewrites.ts";
import { type Jj, JjError, jjIn, rootFile } from "../../adapters/jj/runner.ts";
import { diffTree, treePaths } from "../../adapters/jj/trees.ts";
import { readCommits, readEvolution } from "../../adapters/jj/view.ts";
import {
  copyAside,
  filesInTheWay,
  isIgnoreFile,
  noLongerIgnored,
  textOf,
} from "../../adapters/workspace/untracked.ts";
import type { Assessment, FileChange, Need } from "../../model/cascade/classify.ts";
import type { Obstacle } from "../../model/cascade/intent.ts";
import { KikiError } from "../../model/errors.ts";
import { repoPaths } from "../../model/home.ts";
import { shellQuote, shortId } from "../../model/text.ts";
import type { Thread } from "../../model/thread.ts";
import type { ThreadContext } from "../controller-contract.ts";
import { unwatched } from "../with-lock.ts";
import { clearLeftover } from "./leftovers.ts";
import { convergeRaced } from "./twins.ts";

/** kiki must not go on, and says why. */
export class Stopped extends KikiError {
  constructor(
    thread: Thread,
    readonly obstacle: Obstacle,
  ) {
    super(
      "needs-person",
      `${thread.name} cannot be updated: ${obstacle.message}`,
      `run \`kk repair ${shellQuote(thread.name)}\``,
    );
  }
}

/** Changes to files between two commits. */
export interface Shift {
  from: string;
  to: string;
  changes: FileChange[];
}

const MAX_RETRIES = 4;
const MAX_TIDY_ROUNDS = 10;

/** What a controller remembers of its workspace between steps. */
export interface Memory {
  /** How many times the edits of a stale workspace have been merged. */
  merges: number;
}

/** What the cascade does to one workspace. Whoever calls a method that writes holds the repo's lock. */
export class Workspace {
  readonly jj: Jj;

  constructor(
    private readonly context: ThreadContext,
    readonly thread: Thread,
    private readonly memory: Memory,
  ) {
    this.jj = pastFalseStaleness(jjIn(context.world.run, thread.workspace, "cascade"), thread.workspaceName);
  }

  isAt(operation: string): boolean {
    return isAtOperation(this.thread.workspace, operation);
  }

  async assess(): Promise<Assessment> {
    const assessment = await this.context.world.cascade.assess(this.thread.repoId, this.thread.id);
    if (assessment) return assessment;
    throw new KikiError(
      "needs-person",
      `${this.thread.name} has no workspace to update`,
      `run \`kk repair ${shellQuote(this.thread.name)}\``,
    );
  }

  /** Clears away accidental twins and leftover scratch commits. No file moves. */
  async assessTidied(): Promise<Assessment> {
    for (let round = 1; round <= MAX_TIDY_ROUNDS; round++) {
      const assessment = await this.assess();
      if (assessment.need.kind !== "Untidy") return assessment;
      await this.tidy(assessment, assessment.need).catch((error) => {
        if (!this.mayTryAgain(error, assessment, round)) throw error;
      });
    }
    throw new Stopped(this.thread, { reason: "JjFailed", message: "its history keeps changing" });
  }

  private async tidy(
    assessment: Assessment,
    { twins, scratch }: Extract<Need, { kind: "Untidy" }>,
  ): Promise<void> {
    if (twins.length > 0) return convergeRaced(this.context.world, this.context.repo, twins);
    // A jj that outlived the last daemon may still be at work here. Taking the workspace's lock waits for it.
    await this.trySnapshot();
    if ((await this.assess()).operation !== assessment.operation) return;
    await this.unwatched(() => clearLeftover(this.jj, assessment, scratch));
  }

  /** False if the workspace is stale. */
  async trySnapshot(): Promise<boolean> {
    try {
      await snapshot(this.jj);
      return true;
    } catch (error) {
      if (error instanceof JjError && error.isStale) return false;
      throw error;
    }
  }

  private unwatched(work: () => Promise<void>): Promise<void> {
    return unwatched(this.context.world, this.thread.repoId, work);
  }

  /**
   * The newest commit of which both the disk and the head hold everything. It is the disk's own, unless an undo
   * or a race has taken recorded edits out of the head.
   */
  async commonBase({ operation, head, disk, descends, chain }: Assessment): Promise<string> {
    if (descends) return disk.commit;
    const [ofHead, ofDisk] = await Promise.all([
      readEvolution(this.jj, operation, [head.commit, ...chain]),
      readEvolution(this.jj, operation, [disk.commit]),
    ]);
    const inHead = new Set(ofHead.map(({ commit }) => commit));
    const shared = ofDisk.filter(({ commit }) => inHead.has(commit));
    const base = shared.find(({ change }) => change === disk.change) ?? shared[0];
    if (base) return base.commit;
    const [below] = await readCommits(this.jj, operation, `${disk.commit}-`);
    const hasWork = !below || (await diffTree(this.jj, operation, below.commit, disk.commit)).length > 0;
    if (
      !hasWork &&
      below &&
      (inHead.has(below.commit) || (await this.isBelow(operation, below.commit, head.commit)))
    )
      return disk.commit;
    const message = `its head was replaced from outside, and its files belong to commit ${shortId(disk.commit)}`;
    throw new Stopped(this.thread, { reason: "UnrelatedHead", message });
  }

  private async isBelow(operation: string, commit: string, head: string): Promise<boolean> {
    return (await readCommits(this.jj, operation, `${commit} & ::${head}`)).length > 0;
  }

  /** Merges what is on disk into the head of a stale workspace; with `moveFiles`, the result goes back on disk. */
  async mergeEdits(disk: string, base: string, moveFiles: boolean): Promise<void> {
    await this.unwatched(async () => {
      await park(this.jj, this.thread.workspaceName, disk, base);
      crashPoint("cascade:parked");
      if (moveFiles) await dropBaseAndMoveFiles(this.jj);
      else await snapshot(this.jj).then(() => dropScratch(this.jj));
      crashPoint("cascade:moved");
      // The next assessment needs this, and it can be read meanwhile.
      const { repoId, workspace, workspaceName } = this.thread;
      this.context.world.watcher
        .headAt(repoId, checkoutOperation(workspace) ?? "", workspaceName)
        .catch(() => {});
      await foldEdits(this.jj);
      if (base !== disk) await foldEdits(this.jj);
    });
    this.memory.merges++;
  }

  /** Records the edits on disk, stale or not, and moves no file. */
  async record(onSnapshot?: () => void): Promise<Assessment> {
    for (let round = 1; ; round++) {
      // The usual case needs no look at the history first.
      if (await this.trySnapshot()) {
        onSnapshot?.();
        return this.assessTidied();
      }
      const assessment = await this.assessTidied();
      try {
        await this.mergeEdits(assessment.disk.commit, await this.commonBase(assessment), false);
        return await this.assessTidied();
      } catch (error) {
        if (!this.mayTryAgain(error, assessment, round)) throw error;
      }
    }
  }

  /** Whether a step may have failed only because someone else's jj got in its way. */
  mayTryAgain(error: unknown, { operation }: Assessment, round: number): boolean {
    return round <= MAX_RETRIES && error instanceof JjError && (error.isStale || !this.isAt(operation));
  }

  /** Untracked files that these shifts would write over, or stop ignoring. Unrecorded new files count too. */
  async untrackedAtRisk(assessment: Assessment, shifts: Shift[]): Promise<string[]> {
    const { workspace } = this.thread;
    // A path that merely differs between the disk's commit and the head is tracked already.
    const written = shifts.flatMap(({ from, changes }) =>
      changes.filter(({ kind }) => kind === "A" || (kind === "M" && from !== assessment.disk.commit)),
    );
    const rules = await this.rulesAfter(assessment.operation, shifts);
    const atRisk = [
      ...filesInTheWay(
        workspace,
        written.map(({ path }) => path),
      ),
      ...(rules.size > 0 ? await noLongerIgnored(this.jj, rules) : []),
    ];
    if (atRisk.length === 0) return [];
    const tracked = new Set(await treePaths(this.jj, assessment.operation, assessment.disk.commit));
    return [...new Set(atRisk)].filter((path) => !tracked.has(path));
  }

  /** Each ignore file that will change: its incoming text, then the lines that this workspace has added. */
  private async rulesAfter(operation: string, shifts: Shift[]): Promise<Map<string, string>> {
    const rules = new Map<string, string>();
    const lines = (text: string) => text.split(/\r?\n/);
    for (const { from, to, changes } of shifts) {
      for (const { path, kind } of changes.filter((change) => isIgnoreFile(change.path))) {
        const before = kind === "A" ? [] : lines(await readFile(this.jj, operation, from, rootFile(path)));
        const after = kind === "D" ? [] : lines(await readFile(this.jj, operation, to, rootFile(path)));
        const present = lines(rules.get(path) ?? textOf(this.thread.workspace, path));
        const kept = after.filter((line) => present.includes(line) || !before.includes(line));
        rules.set(path, [...kept, ...present.filter((line) => !before.includes(line))].join("\n"));
      }
    }
    return rules;
  }

  copyAside(paths: string[]): string {
    const { recovery } = repoPaths(this.context.world.home, this.thread.repoId);
    return copyAside(this.thread.workspace, paths, recovery, this.thread.id);
  }
}
