import { lstatSync, mkdirSync, readdirSync, renameSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { KikiError } from "../../model/errors.ts";
import { firstLine } from "../../model/text.ts";
import { firstFree } from "../../model/threads/names.ts";
import type { Run } from "../../ports/run.ts";

/** Like lstat, but a path below a file is absent too. */
export function entryAt(path: string) {
  try {
    return lstatSync(path);
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

export const freePath = (wanted: string): string => firstFree(wanted, (path) => entryAt(path) !== undefined);

async function must(run: Run, program: string, ...args: string[]): Promise<void> {
  const { code, stderr } = await run(program, args);
  if (code === 0) return;
  throw new KikiError(
    "failed",
    firstLine(stderr),
    "free some space or mend the permissions, then run `kk repair`",
  );
}

export async function removeTree(run: Run, path: string): Promise<void> {
  if (!entryAt(path) || (await run("rm", ["-rf", "--", path])).code === 0) return;
  // Some package caches make their folders read-only.
  await run("chmod", ["-R", "u+rwX", path]);
  await must(run, "rm", "-rf", "--", path);
}

/** Safe to repeat and to interrupt: one of the two is always whole, and nothing is overwritten. */
export async function moveTree(run: Run, from: string, wanted: string): Promise<void> {
  if (!entryAt(from)) return;
  mkdirSync(dirname(wanted), { recursive: true });
  const to = freePath(wanted);
  try {
    return renameSync(from, to);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EXDEV") throw error;
  }
  const draft = `${wanted}.kiki-partial`;
  await removeTree(run, draft);
  await must(run, "cp", "-pPR", "--", from, draft);
  renameSync(draft, to);
  await run("sync", []);
  await removeTree(run, from);
}

/** Moves what `from` holds into `to`. What is `held`, or would overwrite something, stays and is returned. */
export async function mergeInto(
  run: Run,
  from: string,
  to: string,
  held: string[] = [],
  prefix = "",
): Promise<string[]> {
  if (!entryAt(from)) return [];
  const left: string[] = [];
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    const path = prefix + entry.name;
    const existing = entryAt(target);
    const isShared = existing ? existing.isDirectory() : held.some((each) => each.startsWith(`${path}/`));
    if (held.includes(path)) left.push(path);
    else if (isShared && entry.isDirectory())
      left.push(...(await mergeInto(run, source, target, held, `${path}/`)));
    else if (existing || !entryAt(source)) left.push(path);
    else await moveTree(run, source, target);
  }
  if (left.length === 0) rmdirSync(from);
  return left;
}
