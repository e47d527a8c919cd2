// The files that an update could overwrite or expose, and copying them to safety.
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Jj } from "../jj/runner.ts";
import { git, nulSeparated } from "../jj/trees.ts";
import { entryAt } from "./move.ts";

function filesUnder(workspace: string, path: string): string[] {
  if (!entryAt(join(workspace, path))?.isDirectory()) return [path];
  return readdirSync(join(workspace, path)).flatMap((name) => filesUnder(workspace, `${path}/${name}`));
}

/** The files on disk that stand where these paths would be written: at them, inside them, or above them. */
export function filesInTheWay(workspace: string, paths: string[]): string[] {
  const inTheWay = (path: string, isTarget: boolean): string[] => {
    const found = path === "." ? undefined : entryAt(join(workspace, path));
    if (!found) return path === "." ? [] : inTheWay(dirname(path), false);
    return isTarget || !found.isDirectory() ? filesUnder(workspace, path) : [];
  };
  return [...new Set(paths.flatMap((path) => inTheWay(path, true)))];
}

export function textOf(workspace: string, path: string): string {
  return entryAt(join(workspace, path))?.isFile() ? readFileSync(join(workspace, path), "utf8") : "";
}

/** The files that are ignored now, and would not be with these ignore files in place of the present ones. */
export async function noLongerIgnored(jj: Jj, newRules: Map<string, string>): Promise<string[]> {
  const workspace = jj.directory;
  const scratch = mkdtempSync(join(tmpdir(), "kiki-rules-"));
  const rules = join(scratch, "rules");
  // The index belongs to the main checkout. With one that does not exist, git looks at the disk alone.
  const withoutIndex: Jj = {
    ...jj,
    run: (program, args, options) =>
      jj.run(program, args, {
        ...options,
        env: { ...(process.env as Record<string, string>), GIT_INDEX_FILE: join(scratch, "index") },
      }),
  };
  const list = async (...flags: string[]) =>
    nulSeparated(
      await git(
        withoutIndex,
        [`--work-tree=${workspace}`, "ls-files", "-z", "--others", "--exclude-standard", ...flags],
        { cwd: workspace },
      ),
    );
  try {
    const [ignored, visible] = await Promise.all([list("--ignored"), list()]);
    const files = ignored.filter((path) => !path.startsWith(".jj/") && !path.endsWith("/"));
    const present = [...files, ...visible]
      .filter(isIgnoreFile)
      .map((path) => [path, textOf(workspace, path)] as const);
    mkdirSync(rules);
    for (const [path, text] of new Map([...present, ...newRules])) {
      mkdirSync(dirname(join(rules, path)), { recursive: true });
      writeFileSync(join(rules, path), text);
    }
    // The leading dot keeps a name that opens with a colon from being read as a pathspec.
    const input = files.map((path) => `./${path}\0`).join("");
    const check = [`--work-tree=${rules}`, "check-ignore", "--no-index", "-z", "--stdin"];
    const stillIgnored = new Set(nulSeparated(await git(withoutIndex, check, { cwd: rules, input })));
    return files.filter((path) => !stillIgnored.has(`./${path}`));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

export const isIgnoreFile = (path: string) => path === ".gitignore" || path.endsWith("/.gitignore");

/** Copies those of the paths that exist into a new folder under `recovery`, and gives that folder. */
export function copyAside(workspace: string, paths: string[], recovery: string, label: string): string {
  mkdirSync(recovery, { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(join(recovery, `${label}-`));
  for (const path of paths.filter((each) => entryAt(join(workspace, each)))) {
    if (!existsSync(join(folder, path)))
      cpSync(join(workspace, path), join(folder, path), { recursive: true, verbatimSymlinks: true });
  }
  return folder;
}
