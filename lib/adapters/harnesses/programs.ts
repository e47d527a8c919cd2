import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, resolve } from "node:path";
import { KikiError } from "../../model/errors.ts";
import { plainText } from "../../model/text.ts";
import type { Question } from "../../ports/harness.ts";
import type { Environment, Run, RunResult } from "../../ports/run.ts";

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The file that a shell in `cwd` would run for this name. */
export function findProgram(name: string, env: Environment, cwd: string, hint: string): string {
  const isPath = name.includes("/");
  const folders = isPath ? [""] : (env.PATH ?? "").split(delimiter);
  const found = folders.map((folder) => resolve(cwd, folder, name)).find(isProgram);
  if (found) return found;
  throw new KikiError(
    "unavailable",
    `${plainText(name)} is not ${isPath ? "a program" : "on your PATH"}`,
    hint,
  );
}

/** `reasons` maps each flag that cannot be used to the end of a sentence that says why. */
export function refuseFlags(program: string, args: readonly string[], reasons: Record<string, string>): void {
  for (const [flag, reason] of Object.entries(reasons)) {
    if (!args.some((arg) => arg === flag || arg.startsWith(`${flag}=`))) continue;
    throw new KikiError(
      "usage",
      `${program} cannot run in a thread with ${flag}: ${reason}`,
      "remove it from --harness-arg, or from the [agent] settings that `kk config show` lists",
    );
  }
}

export function homeOf(env: Environment): string {
  return env.HOME || homedir();
}

export async function runHeadless(
  run: Run,
  program: string,
  args: string[],
  question: Question,
): Promise<RunResult> {
  const { cwd, env, prompt: input, timeoutMs, signal } = question;
  const result = await run(program, args, { cwd, env, input, timeoutMs, ...(signal && { signal }) });
  if (!result.timedOut) return result;
  const seconds = Math.round(timeoutMs / 1000);
  throw new KikiError(
    "failed",
    `${program} gave no answer in ${seconds} s`,
    `check that \`${program}\` works by itself`,
  );
}

/** The error for a headless run with no usable answer, in the program's own last words. */
export function noAnswer(program: string, words: string): KikiError {
  const cause = plainText(words.trim().split("\n").slice(-3).join(" ")).slice(-500) || "it printed nothing";
  return new KikiError(
    "failed",
    `${program} gave no answer: ${cause}`,
    `check that \`${program}\` works by itself`,
  );
}
