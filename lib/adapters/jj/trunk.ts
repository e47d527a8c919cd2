import { MAIN_WORKSPACE } from "../../model/repo-view.ts";
import type { TrunkClues } from "../../model/trunk.ts";
import { gitDirectory } from "./repo-files.ts";
import { type Jj, jsonLines, quoted } from "./runner.ts";
import { readCommits } from "./view.ts";

export async function readTrunkClues(jj: Jj, operation: string, remote: string): Promise<TrunkClues> {
  const git = async (...args: string[]) =>
    (await jj.run("git", [`--git-dir=${gitDirectory(jj.directory)}`, ...args], { cwd: "/" })).stdout.trim();
  const listing = [
    "bookmark",
    "list",
    "--all-remotes",
    "-T",
    'if(self.present(), json(self.name()) ++ "\\n")',
  ];
  const [jjAlias, remoteHead, gitHead, gitDefault, names, below] = await Promise.all([
    jj.read(operation, ["config", "get", 'revset-aliases."trunk()"']).catch(() => ""),
    git("symbolic-ref", "--quiet", `refs/remotes/${remote}/HEAD`),
    git("symbolic-ref", "--quiet", "HEAD"),
    git("config", "init.defaultBranch"),
    jj.read(operation, listing),
    readCommits(jj, operation, `bookmarks() & ::present(${quoted(MAIN_WORKSPACE)}@)`),
  ]);
  return {
    jjAlias: jjAlias.trim(),
    remoteHead: remoteHead.slice(`refs/remotes/${remote}/`.length),
    gitHead: gitHead.slice("refs/heads/".length),
    gitDefault,
    bookmarks: jsonLines<string>(names),
    belowMainCheckout: below.flatMap(({ bookmarks }) => bookmarks),
  };
}
