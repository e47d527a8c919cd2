import type { FileChange } from "../../model/cascade/classify.ts";
import { KikiError } from "../../model/errors.ts";
import { firstLine } from "../../model/text.ts";
import type { RunOptions } from "../../ports/run.ts";
import { gitDirectory } from "./repo-files.ts";
import { type Jj, jsonLines } from "./runner.ts";

// git reads jj's trees several times faster, and many at once. Only jj can read a tree with conflicts,
// which git sees as folders with this prefix.
export const CONFLICT_FOLDER = ".jjconflict-";

export async function git(jj: Jj, args: string[], options: RunOptions = {}): Promise<string> {
  const { code, stdout, stderr } = await jj.run("git", [`--git-dir=${gitDirectory(jj.directory)}`, ...args], {
    cwd: "/",
    ...options,
  });
  // check-ignore exits 1 when nothing matches.
  if (code > 1) throw new KikiError("failed", `git: ${firstLine(stderr)}`, "run `kk doctor`");
  return stdout;
}

export const nulSeparated = (text: string) => text.split("\0").slice(0, -1);

const isZeros = (id: string) => /^0+$/.test(id);

async function diffByJj(jj: Jj, operation: string, from: string, to: string): Promise<FileChange[]> {
  const kinds = 'if(self.source().file_type(), if(self.target().file_type(), "M", "D"), "A")';
  const template = `"[" ++ json(self.source().path()) ++ "," ++ json(self.path()) ++ "," ++ json(stringify(${kinds})) ++ "," ++ json(self.status()) ++ "]\\n"`;
  const text = await jj.read(operation, ["diff", "--from", from, "--to", to, "-T", template]);
  return jsonLines<[string, string, FileChange["kind"], string]>(text).flatMap(
    ([source, path, kind, status]): FileChange[] => {
      if (source === path) return [{ path, kind }];
      return [{ path, kind: "A" }, ...(status === "renamed" ? [{ path: source, kind: "D" } as const] : [])];
    },
  );
}

function changeOf(line: string, path: string): FileChange {
  const [modeBefore, modeAfter, blobBefore, blobAfter, kind] = line.slice(1).split(" ");
  const version = (mode = "", blob = "") => (isZeros(blob) ? null : { mode, blob });
  return {
    path,
    kind: kind === "A" || kind === "D" ? kind : "M",
    versions: [version(modeBefore, blobBefore), version(modeAfter, blobAfter)],
  };
}

/** What differs between each pair of commits, in order. */
export async function diffTrees(
  jj: Jj,
  operation: string,
  pairs: [from: string, to: string][],
): Promise<FileChange[][]> {
  const forGit = pairs.filter((pair) => !pair.some(isZeros));
  const input = forGit.map(([from, to]) => `${to} ${from}\n`).join("");
  const flags = [
    "--stdin",
    "--always",
    "-r",
    "-z",
    "--raw",
    "--no-abbrev",
    "--no-renames",
    "--ignore-submodules=none",
  ];
  const words = input ? nulSeparated(await git(jj, ["diff-tree", ...flags], { input })) : [];
  const byGit: FileChange[][] = [];
  for (let at = 0; at < words.length; at++) {
    const word = words[at] ?? "";
    // A commit id opens each pair's changes; a change is a line that opens with a colon, then its path.
    if (word.startsWith(":")) byGit.at(-1)?.push(changeOf(word, words[++at] ?? ""));
    else byGit.push([]);
  }
  return Promise.all(
    pairs.map((pair) => {
      const changes = byGit[forGit.indexOf(pair)];
      return changes && !changes.some(({ path }) => path.startsWith(CONFLICT_FOLDER))
        ? changes
        : diffByJj(jj, operation, ...pair);
    }),
  );
}

export async function diffTree(jj: Jj, operation: string, from: string, to: string): Promise<FileChange[]> {
  return from === to ? [] : ((await diffTrees(jj, operation, [[from, to]]))[0] ?? []);
}

/** The paths in which `to`'s own change differs from `from`'s, whatever lies under each. */
export async function interdiff(jj: Jj, operation: string, from: string, to: string): Promise<string[]> {
  const text = await jj.read(operation, ["interdiff", "--name-only", "--from", from, "--to", to], {
    cwd: jj.directory,
  });
  return text.split("\n").filter(Boolean);
}

export async function treePaths(jj: Jj, operation: string, commit: string): Promise<string[]> {
  const paths = nulSeparated(await git(jj, ["ls-tree", "-r", "-z", "--name-only", "--full-tree", commit]));
  if (!paths.some((path) => path.startsWith(CONFLICT_FOLDER))) return paths;
  return jsonLines(
    await jj.read(operation, ["file", "list", "-r", commit, "-T", 'json(self.path()) ++ "\\n"']),
  );
}

/** Each of git's objects by these names; or none, if one is missing or together they pass `maxBytes`. */
export async function readObjects(jj: Jj, names: string[], maxBytes: number) {
  const options = { input: `${names.join("\n")}\n`, encoding: "latin1", tailBytes: maxBytes } as const;
  const text = await git(jj, ["cat-file", "--batch"], options);
  const objects: { id: string; bytes: Buffer }[] = [];
  for (let at = 0; at < text.length && text.length < maxBytes; ) {
    const start = text.indexOf("\n", at) + 1;
    const [id = "", , size] = text.slice(at, start).split(" ");
    if (!size) break;
    at = start + Number(size) + 1;
    objects.push({ id, bytes: Buffer.from(text.slice(start, at - 1), "latin1") });
  }
  return objects.length === names.length ? objects : [];
}
