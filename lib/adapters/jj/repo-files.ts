import { mkdirSync, readdirSync, readFileSync, statSync, utimesSync } from "node:fs";
import { join, resolve } from "node:path";
import { repoPaths } from "../../model/home.ts";
import type { Repo } from "../../model/repo.ts";
import type { Run } from "../../ports/run.ts";
import { draftOf, replaceFile } from "../replace-file.ts";
import { type Jj, jjIn } from "./runner.ts";

// What kiki uses of jj's own files, where a command would cost too much. Contract tests pin each.

/** In an added workspace, `.jj/repo` is a file that holds the path. */
export function repoDirectory(workspace: string): string {
  const entry = join(workspace, ".jj", "repo");
  return statSync(entry).isDirectory() ? entry : resolve(workspace, ".jj", readFileSync(entry, "utf8"));
}

export function gitDirectory(workspace: string): string {
  const store = join(repoDirectory(workspace), "store");
  return resolve(store, readFileSync(join(store, "git_target"), "utf8"));
}

export const opHeadsDirectory = (workspace: string) => join(repoDirectory(workspace), "op_heads", "heads");

export function opHeads(workspace: string): string[] {
  return readdirSync(opHeadsDirectory(workspace)).filter((name) => /^[0-9a-f]{128}$/.test(name));
}

/** Whether the repo has had no operation since this one. False if it cannot be read. */
export function isAtOperation(workspace: string, operation: string | undefined): boolean {
  try {
    return opHeads(workspace).join() === operation;
  } catch {
    return false;
  }
}

export const stateFile = (workspace: string, name: string) => join(workspace, ".jj", "working_copy", name);
const modifiedMs = (file: string) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** The checkout file is a protobuf message that opens with an operation's id: a tag, a length, 64 bytes. */
const CHECKOUT_ID = [2, 66] as const;

/** The operation at which jj last matched the workspace's files to its head. Null if there is no workspace. */
export function checkoutOperation(workspace: string): string | null {
  try {
    return readFileSync(stateFile(workspace, "checkout")).toString("hex", ...CHECKOUT_ID);
  } catch {
    return null;
  }
}

/** Tells jj that the workspace's files are those of its head at this operation. */
export function noteCheckout(
  workspace: string,
  operation: string,
  treeState?: Buffer,
  scannedMs?: number,
): void {
  const [checkout, trees] = [stateFile(workspace, "checkout"), stateFile(workspace, "tree_state")];
  const drafts = [
    treeState && draftOf(trees, treeState),
    draftOf(checkout, readFileSync(checkout).fill(operation, ...CHECKOUT_ID, "hex")),
  ];
  for (const putInPlace of drafts) putInPlace?.();
  if (scannedMs) utimesSync(trees, scannedMs / 1000, scannedMs / 1000);
}

/** When jj last noted the state of the workspace's files. */
export const lastScanMs = (workspace: string) => modifiedMs(stateFile(workspace, "tree_state"));

/** When the jj that is now reading or writing the workspace's files began, or 0. */
export const lockedSinceMs = (workspace: string) => modifiedMs(stateFile(workspace, "working_copy.lock"));

const desks = new Map<string, string>();

/** The checkout file of a workspace, `kiki/none`, that the repo does not have. */
const NO_CHECKOUT = "\x1a\x09kiki/none";

/**
 * jj for commands about the whole repo. Run in a main checkout that git shares, any write would reset git's
 * index, so these run in a folder of kiki's that only points at the repo.
 */
export function repoJj({ run, home }: { run: Run; home: string }, repo: Repo, purpose: string): Jj {
  const desk = join(repoPaths(home, repo.id).directory, "desk");
  if (desks.get(desk) !== repo.root) {
    const files = {
      repo: repoDirectory(repo.root),
      "working_copy/type": "local",
      "working_copy/checkout": NO_CHECKOUT,
    };
    mkdirSync(join(desk, ".jj", "working_copy"), { recursive: true, mode: 0o700 });
    // Each appears whole: another actor's jj may be reading it.
    for (const [name, text] of Object.entries(files)) replaceFile(join(desk, ".jj", name), text);
    desks.set(desk, repo.root);
  }
  return jjIn(run, desk, purpose);
}
