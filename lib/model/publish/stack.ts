import { isOpen, type Thread } from "../thread.ts";
import { isBlank, type OutgoingCommit } from "./tidy.ts";

/** A thread of the stack that is being published, and how much of its work goes out. */
export interface Member {
  thread: Thread;
  /** `published` goes no further than the last push did, unless a follower stands on more. */
  reach: "latest" | "published";
}

export interface Choice {
  /** A remote update publishes nothing new. It carries along the published threads on top. */
  kind: "publish" | "publish downstack" | "remote update";
  isPublished(thread: Thread): boolean;
}

/** Ancestors first. A merged thread ends the stack on either side. */
export function chooseMembers(
  target: Thread,
  threads: readonly Thread[],
  { kind, isPublished }: Choice,
): Member[] {
  const unmerged = threads.filter(({ merged, lifecycle }) => !merged && lifecycle !== "Destroyed");
  const ancestors = (thread: Thread): Thread[] => {
    const parent = unmerged.find(({ id }) => id === thread.follows?.parentId);
    return parent ? [...ancestors(parent), parent] : [];
  };
  // A closed thread was put away on purpose. It comes along only if it is published, or has followers that do.
  const descendants = (thread: Thread): Thread[] =>
    unmerged
      .filter(({ follows }) => follows?.parentId === thread.id)
      .flatMap((child) => {
        const above = descendants(child);
        const wanted = isPublished(child) || (kind === "publish downstack" && isOpen(child));
        return wanted || above.length > 0 ? [child, ...above] : [];
      });
  const member =
    (asked: boolean) =>
    (thread: Thread): Member => ({
      thread,
      reach: asked || !isPublished(thread) || !isOpen(thread) ? "latest" : "published",
    });
  const own = [target, ...(kind === "publish" ? [] : descendants(target))];
  return [...ancestors(target).map(member(false)), ...own.map(member(kind !== "remote update"))];
}

export interface Reach {
  threadId: string;
  head: string;
  /** Stop at this change, unless a follower stands on more or it has a conflict. */
  upTo: string | null;
}

/** Shares the commits that the trunk lacks (parents first) among the threads (ancestors first). */
export function shareCommits(
  reaches: readonly Reach[],
  commits: readonly OutgoingCommit[],
): Map<string, OutgoingCommit[]> {
  const byId = new Map(commits.map((commit) => [commit.id, commit]));
  const position = new Map(commits.map(({ id }, i) => [id, i]));
  const below = (heads: string[], within: (id: string) => boolean) => {
    const found = new Set(heads.filter(within));
    for (const id of found)
      for (const parent of byId.get(id)?.parents.filter(within) ?? []) found.add(parent);
    return [...found]
      .sort((a, b) => (position.get(a) ?? 0) - (position.get(b) ?? 0))
      .flatMap((id) => byId.get(id) ?? []);
  };

  const owners = new Map<string, string>();
  const owned = reaches.map(({ threadId, head }) => {
    const all = below([head], (id) => byId.has(id) && !owners.has(id));
    // Blank commits on top are nobody's work. A follower that stands on one steps over it.
    const own = all.slice(0, all.findLastIndex((commit) => !isBlank(commit)) + 1);
    for (const { id } of own) owners.set(id, threadId);
    return own;
  });

  const stoodOn = new Set<string>();
  const shares = new Map<string, OutgoingCommit[]>();
  for (const [i, { threadId, upTo }] of [...reaches.entries()].reverse()) {
    const own = owned[i] ?? [];
    const stops = own.some(({ changeId }) => changeId === upTo);
    const needed = own.findLastIndex(({ id, changeId }) => !stops || stoodOn.has(id) || changeId === upTo);
    // A conflict cannot go out without the commit that resolves it.
    const tip = own.slice(needed).find(({ conflict }) => !conflict) ?? own[needed];
    const share = tip ? below([tip.id], (id) => owners.get(id) === threadId) : [];
    for (const { parents } of share) for (const parent of parents) stoodOn.add(parent);
    shares.set(threadId, share);
  }
  return shares;
}
