import { accessSync, constants, existsSync, statfsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { run } from "../lib/adapters/run.ts";
import { requireTool, type Tool, versionOf } from "../lib/adapters/tools.ts";
import { trashEntries } from "../lib/adapters/workspace/trash-entries.ts";
import type { LoadedConfig } from "../lib/config/load.ts";
import { errorData } from "../lib/model/errors.ts";
import type { RepoSummary, ThreadSummary } from "../lib/model/summary.ts";
import { shellQuote } from "../lib/model/text.ts";
import { needsPerson } from "../lib/view/badges.ts";
import { waitsOf } from "../lib/view/detail.ts";

/** One finding of `kk doctor`. A warning limits some feature; a problem stops the main job. */
export interface Check {
  name: string;
  level: "ok" | "warning" | "problem";
  text: string;
  fix?: string | undefined;
}

const LOW_DISK_BYTES = 100 * 1024 * 1024;

const HARNESS_PROGRAMS = {
  "claude-code": { program: "claude", install: "npm install -g @anthropic-ai/claude-code" },
  codex: { program: "codex", install: "npm install -g @openai/codex" },
};

export const ok = (name: string, text: string): Check => ({ name, level: "ok", text });

export function failed(name: string, error: unknown): Check {
  const { message, hint } = errorData(error);
  return { name, level: "problem", text: message, fix: hint };
}

/** With `onlyFor`, the tool is optional. */
export async function checkTool(tool: Tool, onlyFor?: string): Promise<Check> {
  try {
    return ok(tool, await requireTool(run, tool));
  } catch (error) {
    const check = failed(tool, error);
    return onlyFor ? { ...check, level: "warning", text: `${check.text}; only ${onlyFor} needs it` } : check;
  }
}

/** Every cascade reads trees through git, and any version will do for that. */
export async function checkGit(): Promise<Check> {
  return checkTool("git", (await versionOf(run, "git")) === null ? undefined : "fetching or pushing");
}

export async function checkHarness(name: keyof typeof HARNESS_PROGRAMS, usual: string): Promise<Check> {
  const { program, install } = HARNESS_PROGRAMS[name];
  const version = await versionOf(run, program);
  if (version !== null || name !== usual)
    return ok(name, version ?? "not installed, and not the default harness");
  const fix = `run \`${install}\`, or \`kk config set agent.default_harness <another>\``;
  return {
    name,
    level: "warning",
    text: `${program} was not found on PATH, so \`kk new\` needs --harness`,
    fix,
  };
}

export function checkStateFolder(home: string): Check {
  const name = "state";
  const problem = (text: string, fix: string): Check => ({ name, level: "problem", text, fix });
  let existing = home;
  while (!existsSync(existing)) existing = dirname(existing);
  if (!statSync(existing).isDirectory())
    return problem(`${existing} is not a folder`, "move it, or set KIKI_HOME");
  try {
    accessSync(existing, constants.W_OK);
  } catch {
    return problem(`${existing} is not writable`, "make it writable, or set KIKI_HOME");
  }
  const { bavail, bsize } = statfsSync(existing);
  if (bavail * bsize < LOW_DISK_BYTES)
    return problem(`under 100 MB are free for ${home}`, "free some disk space");
  if (existing !== home) return ok(name, `${home} (made on first use)`);
  if ((statSync(home).mode & 0o077) === 0) return ok(name, home);
  return {
    name,
    level: "warning",
    text: `other users can enter ${home}`,
    fix: `chmod 700 ${shellQuote(home)}`,
  };
}

export function checkConfig({ errors, warnings }: Pick<LoadedConfig, "errors" | "warnings">): Check[] {
  const finding = (level: Check["level"], text: string): Check => ({
    name: "config",
    level,
    text,
    fix: "correct that line",
  });
  const found = [
    ...errors.map((it) => finding("problem", it.message)),
    ...warnings.map((it) => finding("warning", it.message)),
  ];
  return found.length > 0 ? found : [ok("config", "valid")];
}

export function checkRepo({ name, root, problem }: RepoSummary): Check[] {
  if (problem) return [{ name, level: "problem", text: problem.text, fix: problem.hint }];
  const leftovers = trashEntries(root, "undeletable").map(
    (path): Check => ({
      name,
      level: "warning",
      text: "some files of a closed thread could not be deleted",
      fix: `sudo rm -rf ${shellQuote(path)}`,
    }),
  );
  return [ok(name, root), ...leftovers];
}

export function checkThread(thread: ThreadSummary): Check {
  const name = `${thread.repo}/${thread.name}`;
  const state = `${thread.lifecycle}, ${thread.cascade}, ${thread.agent}`;
  if (!needsPerson(thread)) return ok(name, state);
  const wait = waitsOf(thread).find((it) => it.needsPerson);
  const isBroken = thread.lifecycle !== "Active";
  return {
    name,
    level: isBroken ? "problem" : "warning",
    text: wait?.text ?? state,
    fix: wait?.hint ?? `run \`kk ${isBroken ? "repair" : "status"} ${shellQuote(name)}\``,
  };
}
