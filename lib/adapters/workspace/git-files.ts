// What kiki reads of git's own files, to spare a process.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

const textOf = (file: string) => (existsSync(file) ? readFileSync(file, "utf8") : "");

/** The commit of a ref such as `refs/heads/main`. Null if there is none, or git keeps its refs another way. */
export function gitRef(gitDir: string, ref: string): string | null {
  const packed = () =>
    textOf(join(gitDir, "packed-refs"))
      .split("\n")
      .find((line) => line.endsWith(` ${ref}`));
  return /^[0-9a-f]{40,}/.exec(textOf(join(gitDir, ref)) || (packed() ?? ""))?.[0] ?? null;
}

export function remoteUrl(gitDir: string, remote: string): string | null {
  const sections = textOf(join(gitDir, "config")).split(/^\s*\[/m);
  const section = sections.find((each) => each.startsWith(`remote "${remote}"]`));
  return /^\s*url\s*=\s*"?([^"\r\n]+)/im.exec(section ?? "")?.[1]?.trim() ?? null;
}

/** What jj leaves out of a workspace. */
export function gaps(workspace: string): string[] {
  const usesLfs = textOf(join(workspace, ".gitattributes")).includes("filter=lfs");
  return [
    ...(usesLfs ? ["jj does not fetch Git LFS files: the workspace has only their pointers"] : []),
    ...(existsSync(join(workspace, ".gitmodules"))
      ? ["jj does not check out submodules: the workspace lacks them"]
      : []),
  ];
}
