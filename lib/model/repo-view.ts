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

/** Works something out once for each view, since every thread asks it. */
export function perView<Result>(work: (view: RepoView) => Result): (view: RepoView) => Result {
  const known = new WeakMap<RepoView, Result>();
  return (view) => {
    if (!known.has(view)) known.set(view, work(view));
    return known.get(view) as Result;
  };
}

const byChange = perView(({ commits }) => {
  const found = new Map<string, Commit[]>();
  for (const commit of Object.values(commits))
    found.set(commit.change, [...(found.get(commit.change) ?? []), commit]);
  return found;
});

export const commitsOfChange = (view: RepoView, change: string) => [...(byChange(view).get(change) ?? [])];

const walks = perView(() => new Map<string, Set<string>>());

/** The given commits and all that the view holds below them, nearest first. */
export function ancestors(view: RepoView, ...heads: string[]): ReadonlySet<string> {
  const walked = walks(view);
  const found = walked.get(heads.join()) ?? new Set(heads);
  if (walked.has(heads.join())) return found;
  for (const id of found) for (const parent of view.commits[id]?.parents ?? []) found.add(parent);
  walked.set(heads.join(), found);
  return found;
}

/** `excluded..head`, nearest first. */
export function commitsBetween(view: RepoView, excluded: string[], head: string): Commit[] {
  const below = ancestors(view, ...excluded);
  const between: Commit[] = [];
  for (const id of ancestors(view, head)) {
    const commit = !below.has(id) && view.commits[id];
    if (commit) between.push(commit);
  }
  return between;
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
