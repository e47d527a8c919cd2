import { KikiError } from "../../model/errors.ts";
import { firstLine } from "../../model/text.ts";
import type { Environment, Run } from "../../ports/run.ts";

/** jj follows git's ignore rules but has no command that tells them, so git is asked. */
export interface Ignores {
  /** Ignored files, and wholly ignored folders with a closing slash. */
  list(directory: string): Promise<string[]>;
  /** Those of `paths` that are ignored there, whether they exist or not. */
  filter(directory: string, paths: string[]): Promise<string[]>;
}

export function ignores(run: Run, gitDir: string, callerEnv: Environment): Ignores {
  const env = Object.fromEntries(
    Object.entries(callerEnv).filter(([name]) => !name.startsWith("GIT_") || name.startsWith("GIT_CONFIG")),
  );
  async function git(cwd: string, args: string[], input = ""): Promise<string[]> {
    const where = [
      `--git-dir=${gitDir}`,
      "--work-tree=.",
      "-c",
      "core.bare=false",
      "-c",
      "core.fsmonitor=false",
    ];
    const { code, stdout, stderr } = await run("git", [...where, ...args], { cwd, env, input });
    // check-ignore exits 1 when nothing is ignored.
    if (code > 1) throw new KikiError("failed", `git ${args[0]}: ${firstLine(stderr)}`, "run `kk doctor`");
    return stdout.split("\0").filter(Boolean);
  }
  return {
    list: (directory) =>
      git(directory, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]),
    async filter(directory, paths) {
      if (paths.length === 0) return [];
      // Behind "./", a leading colon is no pathspec magic.
      const input = paths.map((path) => `./${path}\0`).join("");
      const ignored = await git(directory, ["check-ignore", "--no-index", "-z", "--stdin"], input);
      return ignored.map((path) => path.slice(2));
    },
  };
}
