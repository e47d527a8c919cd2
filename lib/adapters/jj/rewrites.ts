import { type Jj, quoted } from "./runner.ts";

export const byChange = (change: string) => `change_id(${quoted(change)})`;

export const snapshot = (jj: Jj) => jj.withFiles(["util", "snapshot"]);

export const seal = (jj: Jj) => jj.write(["new", "@"]);

const rebaseArgs = (sources: string, onto: string[]) => [
  "rebase",
  "-s",
  sources,
  ...onto.flatMap((id) => ["-o", id]),
];

export const rebase = (jj: Jj, sources: string, onto: string[]) => jj.write(rebaseArgs(sources, onto));

/** For a workspace that is not stale: snapshots first, and writes the files after. */
export const rebaseAndMoveFiles = (jj: Jj, source: string, onto: string) =>
  jj.withFiles(rebaseArgs(source, [onto]));

export const copyTree = (jj: Jj, from: string, into: string) =>
  jj.write(["restore", "--from", from, "--into", into]);

export const describe = (jj: Jj, commit: string, text: string) =>
  jj.write(["describe", commit, "--stdin"], { input: text });

export const readDescription = (jj: Jj, operation: string, commit: string) =>
  jj.read(operation, ["log", "--no-graph", "-r", commit, "-T", "self.description()"]);

export const setBookmark = (jj: Jj, name: string, revset: string) =>
  jj.write(["bookmark", "set", "--allow-backwards", `--revision=${revset}`, "--", quoted(name)]);

/** Fails if someone has rewritten the commit since it was read, where its bare id would bring it back. */
export const stillVisible = (commit: string) => `exactly(${commit} & ::visible_heads(), 1)`;

export async function squash(jj: Jj, from: string, into: string): Promise<void> {
  await jj.write(["squash", "--from", from, "--into", into, "--use-destination-message"]);
}

export const readFile = (jj: Jj, operation: string, commit: string, fileset: string) =>
  jj.read(operation, ["file", "show", "-r", commit, "--", fileset]);
