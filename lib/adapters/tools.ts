import { KikiError } from "../model/errors.ts";
import MINIMUM from "../model/tool-versions.json";
import type { Environment, Run } from "../ports/run.ts";

export type Tool = keyof typeof MINIMUM;

const PACKAGES = { jj: "jujutsu", git: "git", tmux: "tmux", gh: "gh" } satisfies Record<Tool, string>;

/** The version that a program prints, or null if it does not run. */
export async function versionOf(run: Run, program: string, env?: Environment): Promise<string | null> {
  const flag = program === "tmux" ? "-V" : "--version";
  const { code, stdout } = await run(program, [flag], { env, cwd: "/", timeoutMs: 30_000 });
  return code === 0 ? (/\d+\.\d+[\w.]*/.exec(stdout)?.[0] ?? stdout.trim()) : null;
}

/** Gives the tool's version, or throws if it is missing or too old. */
export async function requireTool(run: Run, tool: Tool, env?: Environment): Promise<string> {
  const version = await versionOf(run, tool, env);
  const fix = `install ${tool} ${MINIMUM[tool]} or later: \`brew install ${tool}\`, or conda-forge's ${PACKAGES[tool]}`;
  if (version === null) throw new KikiError("failed", `${tool} was not found on PATH`, fix);
  if (version.localeCompare(MINIMUM[tool], "en", { numeric: true }) < 0) {
    throw new KikiError("failed", `${tool} ${version} is too old`, fix);
  }
  return version;
}
