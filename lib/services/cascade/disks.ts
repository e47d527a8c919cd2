import { checkoutOperation, repoJj } from "../../adapters/jj/repo-files.ts";
import { diffTrees } from "../../adapters/jj/trees.ts";
import type { FileChange } from "../../model/cascade/classify.ts";
import type { Repo } from "../../model/repo.ts";
import { type Commit, type Revision, revisionOf } from "../../model/repo-view.ts";
import type { Thread } from "../../model/thread.ts";
import type { Sighting } from "../watcher.ts";
import type { World } from "../world.ts";

/** What is on a workspace's disk, unrecorded edits aside, and how its head differs. */
export interface Disk {
  checkout: string;
  revision: Revision;
  head: string;
  incoming: FileChange[];
  /** The latest operation from which only plain ones are known to lead here; null once another has come between. */
  plainAt: string | null;
}

/** Works out which workspaces are stale, with one git call for all of them and none if nothing moved. */
export function diskReader(world: World, repo: Repo) {
  let known = new Map<string, Disk>();

  async function current(thread: Thread, head: Commit, { view, plainSince }: Sighting): Promise<Disk | null> {
    const checkout = checkoutOperation(thread.workspace);
    if (!checkout) return null;
    const stillPlain = (since: string | null) =>
      since && plainSince.includes(since) ? view.operation : null;
    const before = known.get(thread.id);
    if (before?.checkout === checkout) return { ...before, plainAt: stillPlain(before.plainAt) };
    // If that operation has been discarded, only jj can say whether the workspace is stale.
    const then = await world.watcher.headAt(repo.id, checkout, thread.workspaceName).catch(() => null);
    const revision = then ?? revisionOf(head);
    return { checkout, revision, head: revision.commit, incoming: [], plainAt: stillPlain(checkout) };
  }

  return async (heads: Map<Thread, Commit>, sighting: Sighting): Promise<Map<string, Disk>> => {
    const { operation } = sighting.view;
    const read: { id: string; head: Commit; disk: Disk }[] = [];
    for (const [thread, head] of heads) {
      const disk = await current(thread, head, sighting);
      if (disk) read.push({ id: thread.id, head, disk });
    }
    const moved = read.filter(({ head, disk }) => disk.head !== head.commit);
    const pairs = moved.map(({ head, disk }): [string, string] => [disk.revision.commit, head.commit]);
    const diffs = pairs.length ? await diffTrees(repoJj(world, repo, "watch"), operation, pairs) : [];
    for (const [index, { head, disk }] of moved.entries())
      Object.assign(disk, { head: head.commit, incoming: diffs[index] });
    for (const { head, disk } of read) {
      // A head with the very same files is as good a starting point, and a later one.
      if (disk.incoming.length === 0) Object.assign(disk, { revision: revisionOf(head), plainAt: operation });
    }
    known = new Map(read.map(({ id, disk }) => [id, disk]));
    return known;
  };
}
