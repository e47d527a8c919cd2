import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { withDescendants } from "../support/processes.ts";
import type { Folder, Sandbox } from "../support/sandbox.ts";

// Ten times the threads and ten times the files at once would be five million files.
const SIZES = {
  usual: { files: 2000, threads: 20 },
  "many-threads": { files: 2000, threads: 100 },
  "many-files": { files: 50_000, threads: 4 },
};
export const SIZE = SIZES[process.env.BENCH_SIZE!];
export const LARGE = SIZE !== SIZES.usual;

export interface Row {
  what: string;
  value: number;
  /** Default "ms". */
  unit?: string;
  baseline?: { what: string; value: number };
  /** The most that passes: a ratio to the baseline, or without one a value. */
  target?: number;
}

/** Adds a row to the table that `npm run bench` prints. */
export function report(row: Row) {
  fs.appendFileSync(process.env.BENCH_ROWS!, `${JSON.stringify({ unit: "ms", ...row })}\n`);
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Lets the daemon finish what the last round left it, so that no contender pays for another. */
export const rest = (ms = 300) => new Promise((resolve) => setTimeout(resolve, LARGE ? ms * 3 : ms));

/** The milliseconds that `action` takes. */
export async function timed(action: () => unknown): Promise<number> {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

function spawnMs(folder: Folder, program: string, args: string[]): number {
  const start = performance.now();
  const { status, stderr, error } = spawnSync(program, args, { cwd: folder.path, env: folder.box.env });
  const ms = performance.now() - start;
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} exited ${status}: ${error ?? stderr}`);
  return ms;
}

let launchMs: number | undefined;

/**
 * The milliseconds that a program takes, less what this process needs to launch any program: left in,
 * that would pull every ratio towards 1. It blocks, so a scripted model cannot answer meanwhile.
 */
export function timedCommand(folder: Folder, program: string, ...args: string[]): number {
  launchMs ??= median(Array.from({ length: 21 }, () => spawnMs(folder, "true", [])));
  return spawnMs(folder, program, args) - launchMs;
}

export const nodeStart = (folder: Folder) => timedCommand(folder, "node", "-e", "0");

/**
 * Runs the contenders in turn, round after round, so that all meet the same machine, and gives each
 * one's median. A contender returns its own measure, which leaves its set-up out.
 */
export async function sideBySide<Name extends string>(
  contenders: Record<Name, (round: number) => number | Promise<number>>,
  { rounds = 21, warmUp = 2, restMs = 0 } = {},
): Promise<Record<Name, number>> {
  const names = Object.keys(contenders) as Name[];
  const samples = names.map((): number[] => []);
  for (let round = 0; round < warmUp + rounds; round++) {
    for (const [at, name] of names.entries()) {
      if (restMs) await rest(restMs);
      samples[at].push(await contenders[name](round));
    }
  }
  const medians = names.map((name, at) => [name, median(samples[at].slice(warmUp))]);
  return Object.fromEntries(medians);
}

/** A registered repo of shell threads, in stacks `depth` deep. */
export async function populatedRepo(
  box: Sandbox,
  { files = SIZE.files, threads = SIZE.threads, depth = 4 } = {},
) {
  const repo = await box.repo("app", { files, init: true });
  const made: Awaited<ReturnType<Folder["newThread"]>>[] = [];
  for (let n = 0; n < threads; n++) {
    const thread = await repo.newThread(`t${n}`, ...(n % depth ? ["--follows", `t${n - 1}`] : []));
    thread.write(`work/t${n}.txt`, `the work of t${n}\n`);
    await thread.jj("commit", "-m", `Work on t${n}`);
    made.push(thread);
  }
  return { repo, threads: made };
}

/**
 * The resident memory of the daemon and its helper process, once V8 has had its idle collections. Both map the
 * same Node, whose pages count once. Linux only.
 */
export async function daemonMegabytes(box: Sandbox): Promise<number> {
  await new Promise((resolve) => setTimeout(resolve, 20_000));
  const [daemon, ...helpers] = withDescendants([box.daemonPid()!]);
  const kilobytes = (pid: number, field: string) =>
    Number(fs.readFileSync(`/proc/${pid}/status`, "utf8").match(`${field}:\\s*(\\d+)`)![1]);
  return helpers.reduce((sum, pid) => sum + kilobytes(pid, "RssAnon"), kilobytes(daemon, "VmRSS")) / 1024;
}

export const memoryTarget = (threads: number) => 100 + 10 * threads;
