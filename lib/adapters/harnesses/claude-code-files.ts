import { existsSync } from "node:fs";
import { mkdir, readFile, realpath, rename, rmdir, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Environment } from "../../ports/run.ts";
import { type Fields, fields, parseFields, readFields } from "./json.ts";
import { homeOf } from "./programs.ts";

const LOCK_WAIT_MS = 3000;
const LOCK_RETRY_MS = 20;
/** Claude Code shortens a longer folder name with a hash of its own. */
const LONGEST_PROJECT_NAME = 200;

export function configFolder(env: Environment): string {
  return env.CLAUDE_CONFIG_DIR || join(homeOf(env), ".claude");
}

/** The main checkout's auto-memory, so that a repo's threads share one. Undefined if the user chose a place. */
export function sharedMemory(env: Environment, mainCheckout: string): string | undefined {
  const name = mainCheckout.replace(/[^a-zA-Z0-9]/g, "-");
  const settings = [
    join(configFolder(env), "settings.json"),
    join(mainCheckout, ".claude/settings.json"),
    join(mainCheckout, ".claude/settings.local.json"),
  ];
  const chosen = settings.some((file) => readFields(file).autoMemoryDirectory !== undefined);
  return chosen || name.length > LONGEST_PROJECT_NAME
    ? undefined
    : join(configFolder(env), "projects", name, "memory");
}

/** Trust is inherited from a folder above, but not from outside a git repo. */
function isTrusted(state: Fields, folder: string): boolean {
  if (fields(fields(state.projects)[folder]).hasTrustDialogAccepted === true) return true;
  const isTop = dirname(folder) === folder || existsSync(join(folder, ".git"));
  return !isTop && isTrusted(state, dirname(folder));
}

/** Takes the lock that Claude Code takes for the file: a folder beside it. */
async function lock(folder: string): Promise<boolean> {
  for (const deadline = Date.now() + LOCK_WAIT_MS; Date.now() < deadline; await sleep(LOCK_RETRY_MS)) {
    try {
      await mkdir(folder);
      return true;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") break;
    }
  }
  return false;
}

/** Marks the workspace as trusted if the main checkout is. Where that cannot be done safely, Claude Code asks. */
export async function inheritTrust(env: Environment, mainCheckout: string, workspace: string): Promise<void> {
  const file = join(env.CLAUDE_CONFIG_DIR || homeOf(env), ".claude.json");
  const [from, to] = await Promise.all([realpath(mainCheckout), realpath(workspace)]);
  const isDue = (state: Fields) =>
    isTrusted(state, from) && !fields(fields(state.projects)[to]).hasTrustDialogAccepted;
  if (!isDue(readFields(file)) || !(await lock(`${file}.lock`))) return;
  try {
    const target = await realpath(file);
    const state = parseFields(await readFile(target, "utf8"));
    if (!isDue(state)) return;
    const projects = fields(state.projects);
    projects[to] = { ...fields(projects[to]), hasTrustDialogAccepted: true };
    const draft = `${target}.kiki-draft`;
    await writeFile(draft, JSON.stringify(state, null, 2), { mode: (await stat(target)).mode, flush: true });
    await rename(draft, target);
  } finally {
    await rmdir(`${file}.lock`);
  }
}
