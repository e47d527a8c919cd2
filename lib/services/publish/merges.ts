import { anyOf, readOutgoing, remoteTrunkRev } from "../../adapters/jj/outgoing.ts";
import { fetchBranches } from "../../adapters/jj/remote.ts";
import { byChange, rebase } from "../../adapters/jj/rewrites.ts";
import { interdiff } from "../../adapters/jj/trees.ts";
import { byCommit, findCommits } from "../../adapters/jj/workspaces.ts";
import { KikiError } from "../../model/errors.ts";
import { pullNews } from "../../model/publish/poll.ts";
import type { Publication } from "../../model/publish/publication.ts";
import type { PullRequest } from "../../model/publish/pull-request.ts";
import { isBlank } from "../../model/publish/tidy.ts";
import { commitsBetween } from "../../model/repo-view.ts";
import { counted, firstLine, plainText, shortId } from "../../model/text.ts";
import { type Thread, takesCascades } from "../../model/thread.ts";
import { withLock } from "../with-lock.ts";
import { findHead } from "./head.ts";
import type { Site } from "./site.ts";

/** Stores what the forge said, tells the user the news, and acts on merges. */
export async function absorbPulls(site: Site, pulls: ReadonlyMap<string, PullRequest>): Promise<void> {
  const { world, db, repo } = site;
  const merged: Publication[] = [];
  for (const publication of await db.publications()) {
    const { threadId } = publication;
    const pull = pulls.get(publication.pull?.id ?? "");
    const thread = pull && (await db.findThread(threadId));
    if (!pull || !thread) continue;
    await db.patchPublication(threadId, { pull, pollFailure: null });
    for (const news of pullNews(publication, pull)) {
      world.emit("notification", {
        ...news,
        repoId: repo.id,
        threadId,
        title: `${repo.name}/${thread.name}`,
      });
    }
    if (pull.state === "merged" && !thread.merged) merged.push({ ...publication, pull });
  }
  // One merge that cannot be followed must not hold up the others.
  const failures: unknown[] = [];
  for (const publication of merged)
    await followMerge(site, publication).catch((error) => failures.push(error));
  await moveClosedThreads(site);
  if (failures.length > 0) throw failures[0];
}

async function followMerge(site: Site, publication: Publication): Promise<void> {
  const { world, db, repo, jj, env } = site;
  const { threadId, destination, pull } = publication;
  if (!destination || !pull) return;
  const thread = await db.thread(threadId);
  const commit = pull.base === destination.trunk ? (pull.mergeCommit ?? pull.head) : null;
  if (commit) {
    await fetchBranches(jj, { name: destination.remote, env }, [destination.trunk]);
    const arrived = await findCommits(
      jj,
      await site.operation(),
      `${byCommit(commit)} & ::${remoteTrunkRev(destination.trunk)}`,
    );
    if (arrived.length === 0) {
      const message = `#${pull.number} was merged as ${shortId(commit)}, which ${destination.trunk} does not hold`;
      throw new KikiError("unavailable", message, "run the same command again in a moment");
    }
  }
  if (takesCascades(thread)) {
    await world
      .controller(thread)
      .recordEdits()
      .catch((error) => world.log(`recording ${thread.name}`, error));
  }
  const view = await world.cascade.settle(repo.id);
  const head = findHead(view, thread);
  const leftOver = head ? await leftOverWork(site, thread, head.commit, publication) : [];
  const own = head ? commitsBetween(view, view.trunk ? [view.trunk.tip] : [], head.commit) : [];
  await db.recordMerge({ threadId, commit, changes: own.map(({ change }) => change), leftOver });

  const where = commit ? "" : ` into ${pull.base}, not into ${destination.trunk}`;
  const rest =
    leftOver.length > 0 ? `, without ${counted(leftOver.length, "commit")}: ${leftOver.join("; ")}` : "";
  const body = `#${pull.number} was merged${where}${rest}`;
  const title = `${repo.name}/${thread.name}`;
  world.emit("notification", { kind: "parent_merged", repoId: repo.id, threadId, title, body });
}

/** The thread's commits that were made or changed since its last push. A rebase alone changes nothing. */
async function leftOverWork(
  site: Site,
  thread: Thread,
  head: string,
  { pushed, destination, pull }: Publication,
) {
  const { jj } = site;
  const operation = await site.operation();
  const others = anyOf([
    remoteTrunkRev(destination?.trunk ?? ""),
    ...(thread.follows ? [byChange(thread.follows.base.change)] : []),
    ...(thread.move?.leaving.map(byChange) ?? []),
  ]);
  const sent = await readOutgoing(
    jj,
    operation,
    `${others}..${anyOf([pushed?.commit, pull?.head].flatMap((id) => (id ? [byCommit(id)] : [])))}`,
  );
  const left: string[] = [];
  for (const commit of await readOutgoing(jj, operation, `${others}..${byCommit(head)}`)) {
    const twin = sent.find(({ changeId }) => changeId === commit.changeId);
    if (isBlank(commit) || twin?.id === commit.id) continue;
    if (twin && (await interdiff(jj, operation, twin.id, commit.id)).length === 0) continue;
    left.push(
      plainText(`${shortId(commit.changeId)} ${firstLine(commit.description) || "(no description)"}`),
    );
  }
  return left;
}

/** A closed thread has no files to wait for, and the threads that stack on it must not wait for its reopening. */
async function moveClosedThreads(site: Site): Promise<void> {
  const { world, db, repo, jj } = site;
  for (const thread of await db.threads()) {
    const { move } = thread;
    if (!move || thread.lifecycle !== "Closed" || thread.follows?.state !== "merged") continue;
    await withLock(world, repo.id, "write", async () => {
      const view = await world.watcher.view(repo.id);
      const head = findHead(view, thread);
      if (!head) return;
      const own = `${anyOf([byCommit(move.onto), "immutable_heads()", ...move.leaving.map(byChange)])}..${byCommit(head.commit)}`;
      await rebase(jj, `roots(${own})`, [move.onto]);
      await db.patchThread(thread.id, { move: null, follows: move.followsAfter });
    });
  }
}
