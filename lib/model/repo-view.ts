export interface Revision {
  commit: string;
  change: string;
}

export interface Commit extends Revision {
  parents: string[];
  /** The description's first line. */
  subject: string;
  /** Empty and undescribed. */
  blank: boolean;
  conflict: boolean;
  divergent: boolean;
  onTrunk: boolean;
}

/**
 * A repo at one operation. `commits` holds every workspace's head and bookmark's target, all that lies
 * between the trunk and a thread's head, and the trunk back to where the oldest thread left it.
 */
export interface RepoView {
  operation: string;
  commits: Record<string, Commit>;
  /** Heads, by workspace name. */
  workspaces: Map<string, string>;
  /** Targets of local bookmarks; more than one if the bookmark is conflicted. */
  bookmarks: Map<string, string[]>;
  /** The tip is the local bookmark, or the remote one if that is ahead. */
  trunk: { name: string; tip: string } | null;
}

export const ROOT_COMMIT = "0".repeat(40);
export const MAIN_WORKSPACE = "default";

export function revisionOf({ commit, change }: Revision): Revision {
  return { commit, change };
}

export function headOf(view: RepoView, workspaceName: string): Commit | undefined {
  return view.commits[view.workspaces.get(workspaceName) ?? ""];
}

export function commitsOfChange(view: RepoView, change: string): Commit[] {
  return Object.values(view.commits).filter((commit) => commit.change === change);
}

/** The given commits and all that the view holds below them, nearest first. */
export function ancestors(view: RepoView, ...heads: string[]): Set<string> {
  const found = new Set(heads);
  for (const id of found) for (const parent of view.commits[id]?.parents ?? []) found.add(parent);
  return found;
}

/** `excluded..head`, nearest first. */
export function commitsBetween(view: RepoView, excluded: string[], head: string): Commit[] {
  const below = ancestors(view, ...excluded);
  return [...ancestors(view, head)].flatMap((id) => (below.has(id) ? [] : (view.commits[id] ?? [])));
}

/** The head, or the nearest commit below it that is not blank. */
export function workTip(view: RepoView, head: Commit): Commit {
  const below = new Set([head]);
  for (const { blank, onTrunk, parents } of below) {
    const parent = blank && !onTrunk && parents.length === 1 && view.commits[parents[0] ?? ""];
    if (parent) below.add(parent);
  }
  return [...below].at(-1) ?? head;
}

/** Where a thread with no parent starts: the trunk's tip or, with no trunk, under the main checkout's head. */
export function startingPoint(view: RepoView): string {
  return view.trunk?.tip ?? headOf(view, MAIN_WORKSPACE)?.parents[0] ?? ROOT_COMMIT;
}
