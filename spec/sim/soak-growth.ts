import fs from "node:fs";
import type { Folder, Sandbox } from "../support/sandbox.ts";
import { withDatabase } from "../support/wire.ts";

export type Sample = Awaited<ReturnType<typeof sample>>;

function kilobytes(folder: string, wanted: RegExp): number {
  const names = (fs.readdirSync(folder, { recursive: true }) as string[]).filter((name) => wanted.test(name));
  const stats = names.map((name) => fs.lstatSync(`${folder}/${name}`, { throwIfNoEntry: false }));
  return Math.round(stats.reduce((sum, stat) => sum + (stat?.isFile() ? stat.size : 0), 0) / 1024);
}

async function openFiles(box: Sandbox, pid: number): Promise<number> {
  if (process.platform === "linux") return fs.readdirSync(`/proc/${pid}/fd`).length;
  return (await box.must("/usr/sbin/lsof", "-p", String(pid))).split("\n").length;
}

/** Taken while nothing else goes on. */
export async function sample(box: Sandbox, repo: Folder, actions: number) {
  const [{ repoId }] = await repo.kkJson("ls");
  const moved = "SELECT count(*) FROM sync_intents WHERE body ->> 'note' IS NOT NULL";
  const pid = box.daemonPid()!;
  return {
    actions,
    cascades: withDatabase(box, repoId, (db) => db.prepare(moved).pluck().get() as number),
    "daemon MB": Math.round(Number(await box.must("ps", "-o", "rss=", "-p", String(pid))) / 1024),
    "open files": await openFiles(box, pid),
    "inbox kB": kilobytes(box.kikiHome, /\/harness\//),
    "logs kB": kilobytes(box.kikiHome, /\.log(\.\d+)?$/),
    "database kB": kilobytes(box.kikiHome, /\.db$/),
    operations: (await repo.jj("--ignore-working-copy", "op", "log", "--no-graph", "-T", '"."')).length,
  };
}

/** What a figure may gain by chance: a SQLite checkpoint, say, writes 4 MB at once. */
const NOISE = { "inbox kB": 200, "logs kB": 50, "database kB": 5000, operations: 300 };

/** The figures that grew faster than the work. From `calm` on, one daemon served the whole time. */
export function outgrowths(samples: Sample[], calm: number, threads: number): string[] {
  const [first, middle, last] = [samples[0], samples[samples.length >> 1], samples.at(-1)!];
  const found = Object.entries(NOISE).flatMap(([name, noise]) => {
    const earlyRate = (middle[name] - first[name]) / (middle.actions - first.actions);
    const allowed = 2 * Math.max(0, earlyRate) * (last.actions - middle.actions) + noise;
    return last[name] - middle[name] > allowed ? [`${name} grew over twice as fast in the second half`] : [];
  });
  if (last["daemon MB"] > 1.25 * samples[calm]["daemon MB"]) found.push("the daemon's memory keeps growing");
  if (last["open files"] > samples[calm]["open files"] + threads)
    found.push("the daemon's open files keep growing");
  return found;
}

/** What one daemon holds is compared from `calm` on; what is stored, over the whole run. */
export function growthLines(samples: Sample[], calm: number): string[] {
  const [first, last] = [samples[0], samples.at(-1)!];
  const held = (name: string) =>
    `${name}: ${samples[calm][name]} to ${last[name]}, over one daemon's ${last.cascades - samples[calm].cascades} cascades`;
  const stored = (name: string) =>
    `${name}: ${first[name]} to ${last[name]}, or ${((last[name] - first[name]) / last.actions).toFixed(2)} an action`;
  return [...["daemon MB", "open files"].map(held), ...Object.keys(NOISE).map(stored)];
}
