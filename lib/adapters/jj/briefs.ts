import { byChange } from "./rewrites.ts";
import { type Jj, quoted, rootFile } from "./runner.ts";

const IMMUTABLE_HEADS = 'revset-aliases."immutable_heads()"';

/** Makes the bookmark's commits immutable in this workspace alone, on top of the user's own rule. */
export async function protectBookmark(jj: Jj, name: string): Promise<void> {
  const rule = (await jj.write(["config", "get", IMMUTABLE_HEADS])).trim();
  const added = `bookmarks(exact:${quoted(name)})`;
  if (rule.includes(added)) return;
  await jj.write(["config", "set", "--workspace", IMMUTABLE_HEADS, JSON.stringify(`(${rule}\n) | ${added}`)]);
}

/** Folds a chain of changes into its lowest. The tree at its top stays the same, so no workspace goes stale. */
export const foldInto = (jj: Jj, lowest: string, above: string[]) =>
  jj.write(["squash", "-u", "--from", above.join("|"), "--into", byChange(lowest)]);

/** Moves these paths' changes out of a change, up into the workspace's head. */
export const liftIntoHead = (jj: Jj, change: string, paths: string[]) =>
  jj.write([
    "squash",
    "-u",
    "--keep-emptied",
    "--from",
    byChange(change),
    "--into",
    "@",
    ...paths.map(rootFile),
  ]);

/** Only for a workspace of kiki's own. */
export const dropEdits = (jj: Jj) => jj.withFiles(["restore"]);

/** Forgets a workspace of kiki's own, with whatever a gate left in its head. */
export async function discardWorkspace(jj: Jj, name: string): Promise<void> {
  await jj.write(["abandon", `${quoted(name)}@ ~ empty()`]);
  await jj.write(["workspace", "forget", "--", name]);
}
