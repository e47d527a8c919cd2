import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { FILE_TYPES, firstTreeState, isOrdinaryPath } from "../../model/cascade/tree-state.ts";
import { parseIndex } from "../../model/git-index.ts";
import { bytesOf } from "../../model/protobuf.ts";
import type { Environment } from "../../ports/run.ts";
import { headIn } from "./op-log.ts";
import { gitDirectory, noteCheckout, opHeads, stateFile } from "./repo-files.ts";
import type { Jj } from "./runner.ts";
import { CONFLICT_FOLDER } from "./trees.ts";
import { workspaceNameAt } from "./workspace-files.ts";

// jj makes each file twice, to test its name, and uses one core. git writes the same files in half the time or less.

/** jj heeds no attribute, so git must not either. */
const NO_CONVERSION = "* -text -ident -filter !working-tree-encoding\n";

/** git with the repo's objects and nothing else of it, nor of the user's: no settings, hooks or filters. */
function bareGit({ run, directory }: Jj, folder: string) {
  for (const name of ["refs", "info"]) mkdirSync(join(folder, name), { recursive: true });
  writeFileSync(join(folder, "HEAD"), "ref: refs/heads/none\n");
  writeFileSync(join(folder, "info/attributes"), NO_CONVERSION);
  const env: Environment = {
    PATH: process.env.PATH ?? "",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_DIR: folder,
    GIT_WORK_TREE: directory,
    GIT_OBJECT_DIRECTORY: join(gitDirectory(directory), "objects"),
    GIT_INDEX_VERSION: "2",
  };
  return (...args: string[]) => run("git", args, { env, cwd: directory });
}

/** False, with no file left behind, if the head is one for jj. */
async function writeByGit(jj: Jj, folder: string): Promise<boolean> {
  const { directory } = jj;
  const name = workspaceNameAt(directory) ?? "";
  const [operation, another] = opHeads(directory);
  const commit = operation && !another && headIn(directory, operation, name);
  if (!commit || readdirSync(directory).join() !== ".jj") return false;

  const git = bareGit(jj, folder);
  const readIndex = () => parseIndex(readFileSync(join(folder, "index")));
  if ((await git("read-tree", commit)).code !== 0) return false;
  const { entries, tree } = readIndex();
  const names = bytesOf(entries.map(({ path }) => path).join("/")).toString();
  const isPlain = isOrdinaryPath(names) && !names.includes(CONFLICT_FOLDER);
  if (!tree || !isPlain || !entries.every(({ mode }) => FILE_TYPES.has(mode))) return false;

  const workers = `checkout.workers=${Math.ceil(availableParallelism() / 2)}`;
  // It fails where two names are one file, as on macOS.
  if ((await git("-c", workers, "checkout-index", "--all", "--index")).code !== 0) {
    for (const top of new Set(entries.map(({ path }) => bytesOf(path.replace(/\/.*/s, "")).toString())))
      rmSync(join(directory, top), { recursive: true, force: true });
    return false;
  }
  // The latest operation is the one that the watcher has a view of.
  const [latest = operation] = opHeads(directory);
  const state = firstTreeState(tree, readIndex().entries);
  noteCheckout(directory, headIn(directory, latest, name) === commit ? latest : operation, state);
  return true;
}

/** Whether the user has settings, such as a conversion of line endings, that only jj can heed in a checkout. */
export const hasCheckoutSettings = async (jj: Jj) =>
  (await jj.write(["config", "list", "working-copy"])) !== "";

const byJjMark = (workspace: string) => stateFile(workspace, "kiki-by-jj");

/** Notes that the workspace was made under such settings. Asking at each update would cost as much as the update. */
export const leaveToJj = (workspace: string) => writeFileSync(byJjMark(workspace), "");
export const isLeftToJj = (workspace: string) => existsSync(byJjMark(workspace));

/** Writes the files of a workspace that has just been registered. It adds no operation, and needs no lock. */
export async function firstCheckOut(jj: Jj): Promise<void> {
  const folder = stateFile(jj.directory, "kiki-git");
  const isDone =
    !isLeftToJj(jj.directory) &&
    (await writeByGit(jj, folder).finally(() => rmSync(folder, { recursive: true, force: true })));
  if (!isDone) await jj.withFiles(["workspace", "update-stale"]);
}
