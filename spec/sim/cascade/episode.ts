import fs from "node:fs";
import { expect } from "vitest";
import { opHeads } from "../../../lib/adapters/jj/repo-files.ts";
import type { Folder, Sandbox } from "../../support/sandbox.ts";
import { KILLED, SimulatedDaemon } from "./daemon.ts";
import {
  changedPaths,
  type Fact,
  type Random,
  randomEdit,
  readDisk,
  resolveConflicts,
  seeded,
} from "./edits.ts";

const SHARED = Array.from({ length: 40 }, (_, n) => `line ${n}\n`).join("");
const SECRET = "SECRET=never committed\n";
const MOST_STEPS = 30;

interface SimThread {
  id: string;
  folder: Folder;
  parent?: SimThread;
  /** What its own edits made true, and no command of its own has since taken back. */
  facts: Fact[];
}

export class PromiseBroken extends Error {}

/** A tree of threads under random edits, jj commands, races and kills, checked against the cascade's promises. */
export class Episode {
  readonly counts = { rounds: 0, kills: 0, races: 0, updates: 0, conflicts: 0, repairs: 0 };
  readonly story: string[] = [];
  readonly #random: Random;
  readonly #threads: SimThread[] = [];
  #daemon!: SimulatedDaemon;
  #repo;
  #main!: Folder;
  #serial = 0;
  #setUp = "";

  constructor(
    readonly box: Sandbox,
    readonly seed: number,
    readonly reconciler: "kiki" | "update-stale",
  ) {
    this.#random = seeded(seed);
  }

  async play(rounds: number) {
    try {
      await this.#begin();
      for (; this.counts.rounds < rounds; this.counts.rounds++) await this.#round();
      await this.#windDown();
    } catch (error) {
      const graph = await this.#main.run("jj", "--ignore-working-copy", "log");
      error.message += `\nseed ${this.seed}, after:\n${this.story.slice(-60).join("\n")}\n${graph.stdout}${this.#daemon.errors.join("\n")}`;
      throw error;
    } finally {
      this.#daemon.kill();
      await this.#daemon.orphans();
    }
  }

  get #db() {
    return this.#daemon.world.repoDb(this.#repo.id);
  }

  #cascade = (thread: SimThread) => this.#daemon.cascadeOf(this.#repo, thread.id);
  #settle = () => this.#daemon.world.cascade.settle(this.#repo.id);
  #read = (...args: string[]) => this.#main.jj("--ignore-working-copy", ...args);
  #log = (revset: string, template: string) => this.#read("log", "--no-graph", "-r", revset, "-T", template);

  async #begin() {
    const files = { "shared.txt": SHARED, "other.txt": SHARED, ".gitignore": ".env\n" };
    this.#main = await this.box.repo("app", { files, kind: this.#random.pick(["colocated", "jj"]) });
    fs.mkdirSync(this.box.kikiHome, { recursive: true });
    this.#daemon = new SimulatedDaemon(this.box.kikiHome);
    this.#repo = await this.#daemon.world.userDb.registerRepo({
      id: "repo",
      name: "app",
      root: this.#main.path,
      registeredAt: "",
    });
    for (const id of ["a", "b", "c", "d"].slice(0, 3 + this.#random.below(2))) {
      await this.#fork(id, id === "d" ? this.#random.pick(this.#threads) : this.#threads.at(-1));
    }
    this.#setUp = await this.#read("op", "log", "--no-graph", "-n1", "-T", "id");
  }

  async #fork(id: string, parent?: SimThread) {
    const base = parent && (await this.#cascade(parent).steps.recordEdits()).tip;
    const folder = this.box.at(`code/${id}`);
    await this.#main.jj("workspace", "add", "--name", id, "-r", base?.commit ?? "main", folder.path);
    await folder.jj("bookmark", "create", id, "-r", "@");
    folder.write(".env", SECRET);
    const [commit, change] = (await this.#log(`${id}@`, 'commit_id ++ " " ++ change_id')).split(" ");
    await this.#db.insertThread({
      ...{
        id,
        repoId: "repo",
        name: id,
        lifecycle: "Active",
        workspace: folder.path,
        workspaceName: id,
        bookmark: id,
      },
      ...{ checkpoint: { commit, change }, move: null, merged: false },
      follows: parent
        ? { parentId: parent.id, state: "live", base: { commit: base.commit, change: base.change } }
        : null,
    });
    const thread = { id, folder, parent, facts: [] };
    this.#threads.push(thread);
    if (this.#random.chance(0.7)) this.#edit(thread);
  }

  async #round() {
    const random = this.#random;
    const anyThread = () => random.pick(this.#threads);
    for (let edits = 1 + random.below(3); edits > 0; edits--) this.#edit(anyThread());
    const action = random.below(10);
    if (action < 4) await this.#record(anyThread());
    else if (action < 9) await this.#jjCommand(anyThread());
    else await this.#twoSnapshotsAtOnce();
    if (random.chance(0.5)) this.#edit(anyThread());
    await this.#boundary(random.pick(this.#threads.slice(random.chance(0.8) ? 1 : 0)));
  }

  #edit(thread: SimThread) {
    const before = readDisk(thread.folder.path);
    const made = randomEdit(this.#random, thread.folder.path, thread.id, ++this.#serial);
    this.#keepFactsBut(thread, before);
    thread.facts.push(...made);
    this.story.push(`${thread.id}: edit so that ${made.map(({ text }) => text).join(" and ")}`);
  }

  /** Forgets the facts that the thread's own doing has just made false, and gives them. */
  #keepFactsBut(thread: SimThread, before): Fact[] {
    const now = readDisk(thread.folder.path);
    const touched = changedPaths(before, now);
    const dropped = thread.facts.filter(
      (fact) => (fact.holds(before) && !fact.holds(now)) || touched.includes(fact.path!),
    );
    thread.facts = thread.facts.filter((fact) => !dropped.includes(fact));
    return dropped;
  }

  /** Runs daemon work, perhaps killing the daemon in the midst of it; then the thread may work on unattended. */
  async #perhapsKilled(thread: SimThread, work: () => Promise<unknown>, mayKill: boolean) {
    const steps =
      mayKill && this.#random.chance(0.3) ? this.#random.below(MOST_STEPS) : Number.POSITIVE_INFINITY;
    const daemon = this.#daemon;
    if (mayKill && thread.parent && this.#random.chance(0.3))
      daemon.beforeWrite = this.#intruder(thread.parent);
    const result = await daemon.within(steps, work).finally(() => {
      daemon.beforeWrite = async () => {};
    });
    if (result !== KILLED) return result;
    this.counts.kills++;
    this.story.push(`  killed after ${steps} steps`);
    await this.#daemon.orphans();
    if (this.#random.chance(0.4)) this.#edit(thread);
    if (this.#random.chance(0.2))
      await this.#jj(thread, this.#random.pick([["status"], ["commit", "-m", "Unattended"], ["new"]]));
    if (this.#random.chance(0.2) && thread.parent) await this.#jj(thread.parent, ["status"]);
    this.#daemon = new SimulatedDaemon(this.box.kikiHome);
    return KILLED;
  }

  /** Someone's jj in the parent, which begins before one of the daemon's writes and ends before the same or a later one. */
  #intruder(parent: SimThread) {
    const begins = this.#random.below(6);
    const ends = begins + this.#random.below(4);
    let writes = 0;
    let operation = "";
    return async () => {
      const now = writes++;
      if (now === begins) [operation] = opHeads(parent.folder.path);
      if (now !== ends) return;
      this.counts.races++;
      this.story.push(`  a race from write ${begins} to ${ends}`);
      const rewrite = ["--at-op", operation, "describe", "-m", `Work ${++this.#serial}`];
      await this.#jj(parent, begins === ends ? ["status"] : rewrite);
    };
  }

  async #record(thread: SimThread) {
    this.story.push(`${thread.id}: record`);
    const record = async () => {
      const before = readDisk(thread.folder.path);
      await this.#cascade(thread)
        .steps.recordEdits()
        .catch((error) => expect(error.kind, error.stack).toBe("needs-person"));
      expect(changedPaths(before, readDisk(thread.folder.path)), "recording moved files").toEqual([]);
    };
    await this.#perhapsKilled(thread, record, true);
  }

  async #jj(thread: SimThread, args: string[]) {
    const { code, stderr } = await thread.folder.run("jj", ...args);
    this.story.push(
      `${thread.id}: jj ${args.map((word) => word.slice(0, 40)).join(" ")}${code ? ` (${stderr.split("\n")[0]})` : ""}`,
    );
  }

  async #jjCommand(thread: SimThread) {
    const random = this.#random;
    const own = `${thread.parent ? `${thread.parent.id}@` : "main"}..@`;
    const file = `root-file:${JSON.stringify(random.pick([...readDisk(thread.folder.path).keys()].sort()))}`;
    const recent = (await this.#read("op", "log", "--no-graph", "-n4", "-T", 'id ++ "\\n"')).split("\n");
    const sinceSetUp = recent.includes(this.#setUp)
      ? recent.slice(0, recent.indexOf(this.#setUp) + 1)
      : recent;
    const subject = `Work ${++this.#serial}`;
    const keeps = [
      ["new"],
      ["commit", "-m", subject],
      ["commit", "-m", subject],
      ["describe", "-m", subject],
      ["describe", `roots(${own})`, "-m", subject],
      ["squash", "-u", "--into", `@- & ${own}`],
      ["squash", "-u"],
      ["split", "-m", subject, file],
      ["workspace", "update-stale"],
      ["workspace", "update-stale"],
      ["status"],
    ];
    const discards = [
      ["abandon", `roots(${own})`],
      ["edit", `@- & ${own}`],
      ["rebase", "-r", `@- & ${own}`, "-o", "main"],
      ["rebase", "-s", `roots(${own})`, "-o", "main"],
      ...(sinceSetUp.length > 1 ? [["undo"], ["op", "restore", random.pick(sinceSetUp)]] : []),
    ];
    const discarding = random.chance(0.25);
    const args = random.pick(discarding ? discards : keeps);
    await this.#settle();
    const before = readDisk(thread.folder.path);
    await this.#jj(thread, args);
    if (discarding) this.#keepFactsBut(thread, before);
    // Edits that update-stale had moved into a twin belong to the change that has now been abandoned.
    if (args[0] === "abandon") thread.facts = thread.facts.filter((fact) => fact.holds(before));
    // On the trunk a file of the parent's is gone anyway, so jj forgets that the thread had deleted it.
    if (args[0] === "rebase") thread.facts = thread.facts.filter(({ text }) => !text.endsWith("is gone"));
    // Work that was squashed into a parent is the parent's to discard, unless it is moved back at once.
    if (args[0] === "squash") await this.#boundary(thread, false);
  }

  async #twoSnapshotsAtOnce() {
    const child = this.#random.pick(this.#threads.slice(1));
    for (const thread of [child, child.parent!]) this.#edit(thread);
    await Promise.all([child, child.parent!].map((thread) => this.#jj(thread, ["util", "snapshot"])));
  }

  async #reconcile(thread: SimThread) {
    const { path } = thread.folder;
    const others = this.#threads
      .filter((other) => other !== thread)
      .map(({ folder }) => [folder.path, readDisk(folder.path)] as const);
    await this.#settle();
    const before = readDisk(path);
    const lastLook = async () => {
      expect(changedPaths(before, readDisk(path)), "files moved before the last look").toEqual([]);
      return true;
    };
    const outcome = await this.#cascade(thread).reconcile({ lastLook });
    for (const [other, disk] of others)
      expect(changedPaths(disk, readDisk(other)), "another thread's files moved").toEqual([]);

    const moved = changedPaths(before, readDisk(path));
    const { owed } = await this.#cascade(thread).backlog();
    const told = owed.flatMap(({ report }) => report.files);
    const unlisted = owed.some(
      ({ report }) => report.fileCount > report.files.length || report.conflicts.length > 0,
    );
    if (moved.length > 0 && owed.length === 0)
      throw new PromiseBroken(`${thread.id} was not told of ${moved}`);
    if (!unlisted) expect(told, "the note's files").toEqual(expect.arrayContaining(moved));
    return outcome;
  }

  /** Updates the thread as far as it can go, taking a way out where kiki stops, then checks its disk. */
  async #boundary(thread: SimThread, mayKill = true) {
    if (this.reconciler === "update-stale") {
      await this.#jj(thread, ["workspace", "update-stale"]);
      return this.#check(thread, null);
    }
    for (let tries = 0; ; tries++) {
      expect(tries, "the thread never settles").toBeLessThan(12);
      const outcome = await this.#perhapsKilled(thread, () => this.#reconcile(thread), mayKill && tries < 2);
      this.story.push(`${thread.id}: boundary: ${outcome === KILLED ? "killed" : outcome}`);
      if (outcome === KILLED) continue;
      if (outcome === "moved") this.counts.updates++;
      await this.#settle();
      const { movable, stopped, owed } = await this.#cascade(thread).backlog();
      await this.#db.advanceIntents(
        owed.map(({ id }) => id),
        "Acknowledged",
      );
      if (stopped?.obstacle) await this.#repair(thread, stopped.obstacle);
      else if (!movable) return this.#check(thread, stopped);
    }
  }

  async #repair(thread: SimThread, obstacle) {
    const { steps } = this.#cascade(thread);
    const [plan] = await steps.cascadeRepairs();
    this.story.push(`${thread.id}: ${obstacle.message}: ${plan?.name}`);
    expect(obstacle.reason).not.toBe("JjFailed");
    this.counts.repairs++;
    await steps.applyCascadeRepair(plan.name);
    if (plan.name === "detach") await this.#refollow(thread);
  }

  async #refollow(thread: SimThread) {
    await this.#jj(thread, ["--ignore-working-copy", "new"]);
    const followsAfter = { parentId: thread.parent!.id, state: "live", base: { commit: "", change: "" } };
    await this.#db.patchThread(thread.id, {
      move: { onto: "0".repeat(40), leaving: [], why: "It follows again", followsAfter },
    });
  }

  async #check(thread: SimThread, waiting) {
    const disk = readDisk(thread.folder.path);
    if (disk.get(".env")?.bytes.toString() !== SECRET)
      throw new PromiseBroken(`${thread.id}'s ignored file changed`);
    // What someone's update-stale took away comes back only with the update that it waits for.
    if (waiting) return;
    const conflicted = (await this.#log(`${thread.id}@`, "conflict")) === "true";
    const lost = thread.facts.filter((fact) => !fact.holds(disk) && (fact.line || !conflicted));
    if (lost.length > 0)
      throw new PromiseBroken(`${thread.id} lost an edit: ${lost.map(({ text }) => text).join("; ")}`);
    if (conflicted) this.counts.conflicts++;
    if (conflicted && this.#random.chance(0.8)) await this.#resolve(thread);
    else if (conflicted) thread.facts = thread.facts.filter(({ line }) => line);
  }

  async #resolve(thread: SimThread) {
    const before = readDisk(thread.folder.path);
    resolveConflicts(thread.folder.path);
    // A conflict that has no markers, as in a binary file, is resolved by writing the file.
    const { stdout } = await thread.folder.run(
      "jj",
      "log",
      "--no-graph",
      "-r",
      "@",
      "-T",
      'conflicted_files.map(|f| f.path()).join("\\n")',
    );
    for (const name of stdout.split("\n").filter(Boolean))
      thread.folder.write(name, `resolved ${++this.#serial}\n`);
    this.story.push(`${thread.id}: resolve`);
    this.#keepFactsBut(thread, before);
    thread.facts = thread.facts.filter((fact) => fact.holds(readDisk(thread.folder.path)));
    await this.#cascade(thread).steps.recordEdits();
  }

  /** Once every thread has had its boundary, each holds its parent's work and nothing is left over. */
  async #windDown() {
    for (const thread of this.#threads) {
      await this.#boundary(thread, false);
      await this.#resolve(thread);
      await this.#boundary(thread, false);
    }
    for (const thread of this.#threads) await this.#boundary(thread, false);
    for (const { id, parent, folder } of this.#threads) {
      await folder.jj("status");
      const missing =
        parent &&
        (await this.#log(`(::${parent.id}@ ~ ::${id}@) ~ (empty() & description(exact:""))`, "change_id"));
      expect(missing ?? "", `${id} lacks its parent's work`).toBe("");
    }
    const heads = this.#threads.map(({ id }) => `${id}@`).join("|");
    expect(
      await this.#log(`::(${heads}) & (divergent() | subject(glob:"kiki scratch*"))`, "change_id"),
      "leftovers",
    ).toBe("");
    expect(await this.#log('files("root:.env")', "commit_id"), "commits with the ignored file").toBe("");
    expect((await this.#db.openIntents()).filter(({ state }) => state !== "Materialized")).toEqual([]);
  }
}
