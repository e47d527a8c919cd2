import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Harness } from "../../ports/harness.ts";
import type { Environment } from "../../ports/run.ts";
import { findProgram } from "./programs.ts";

const HINT = "give the program first and then its arguments: --harness-arg program --harness-arg argument";

function commandLine(args: readonly string[], env: Environment): [string, ...string[]] {
  const [program = env.SHELL || "/bin/sh", ...rest] = args;
  return [program, ...rest];
}

/** The user's shell, or any program. It has no hooks, so only its exit tells kiki anything. */
export const shell: Harness = {
  name: "shell",
  boundaries: [],
  localSettings: [],
  endsTurnByExit: (args) => args.length > 0,

  check(args, env, cwd) {
    findProgram(commandLine(args, env)[0], env, cwd, HINT);
  },

  async prepare({ inbox, args, env, prompt = "" }) {
    const promptFile = join(inbox, "prompt");
    await writeFile(promptFile, prompt, { mode: 0o600 });
    return { argv: commandLine(args, env), env: { KIKI_PROMPT_FILE: promptFile } };
  },
};
