import {
  ancestors,
  type Commit,
  commitsBetween,
  commitsOfChange,
  headOf,
  type RepoView,
  type Revision,
  revisionOf,
  workTip,
} from "../repo-view.ts";
import { shortId } from "../text.ts";
import type { Thread } from "../thread.ts";
import type { Obstacle } from "./intent.ts";
import { quote } from "./note.ts";
import { isScratch, scratchOf } from "./scratch.ts";

/** As git names them. */
export interface FileVersion {
  mode: string;
  blob: string;
}

export interface FileChange {
  path: string;
  kind: "A" | "M" | "D";
  /** Null where there is no file. Not known if either commit has conflicts. */
  versions?: [before: FileVersion | null, after: FileVersion | null];
}

/** A thread's files have to move, or at least its agent has to be told. */
export interface Update {
  kind: "NativeRewrite" | "ParentAdvance";
  from: string;
  to: Revision;
  /** The lowest of the thread's own commits, if it has yet to be put on `to`. */
  rebase: Commit | null;
  /** The change ids of the thread's own commits. */
  own: string[];
  cause: string;
  commits: string[];
}

export type Need =
  | { kind: "AlreadyAligned" }
  | Update
  | { kind: "TopologyDiverged"; obstacle: Obstacle }
  | { kind: "Waiting"; parent: string }
  /** Accidental twins or leftover scratch commits, to clear away before the history can be read. */
  | { kind: "Untidy"; twins: string[]; scratch: Commit[] };

export interface Assessment {
  operation: string;
  head: Commit;
  need: Need;
  /** The workspace's last operation. */
  checkout: string;
  /** The commit whose tree jj last wrote to the workspace or read from it. */
  disk: Revision;
  /** From `disk` to `head`. With any, the workspace is stale. */
  incoming: FileChange[];
  /** The head is known to hold all that `disk` did. */
  descends: boolean;
  /** The commits between the trunk and the head. */
  chain: string[];
}

export interface Situation {
  view: RepoView;
  thread: Thread;
  threads: Thread[];
  head: Commit;
  disk: Revision;
  stale: boolean;
  raced: boolean;
}

const diverged = (reason: Obstacle["reason"], message: string): Need => ({
  kind: "TopologyDiverged",
  obstacle: { reason, message },
});
const offTrunk = (commits: Commit[]) => commits.filter(({ onTrunk }) => !onTrunk);
const commitsOf = (view: RepoView, changes: string[]) =>
  changes.flatMap((change) => commitsOfChange(view, change));
const ids = (commits: Revision[]) => commits.map(({ commit }) => commit);

export const chainOf = (view: RepoView, head: Commit) => offTrunk(commitsBetween(view, [], head.commit));

/** The lowest of `own`, if they are one straight chain. */
function rootOf(own: Commit[]): Commit | undefined {
  const straight = own.every(
    ({ parents }, index) =>
      parents.length === 1 && (index === own.length - 1 || parents[0] === own[index + 1]?.commit),
  );
  return straight ? own.at(-1) : undefined;
}

const notOneChain = (own: Commit[]) =>
  diverged(
    "NotOneChain",
    own.length ? "its own commits are not one straight chain" : "its head is not a commit of its own",
  );

function subjects(commits: Commit[]): string[] {
  return commits.flatMap(({ subject }) => subject || []);
}

function liveParent({ view, threads }: Situation, edge: Thread["follows"]) {
  const parent = edge?.state === "live" ? threads.find(({ id }) => id === edge.parentId) : undefined;
  const head = parent && headOf(view, parent.workspaceName);
  return parent && head ? { name: parent.name, head, tip: workTip(view, head) } : null;
}

type Parent = NonNullable<ReturnType<typeof liveParent>>;

const isUnsettled = (view: RepoView, { head, tip }: Parent) =>
  tip.conflict || chainOf(view, head).some((commit) => commit.divergent || isScratch(commit));

function classifyMove(situation: Situation, move: NonNullable<Thread["move"]>): Need {
  const { view, head } = situation;
  const parent = liveParent(situation, move.followsAfter);
  if (parent && isUnsettled(view, parent)) return { kind: "Waiting", parent: parent.name };
  const onto = parent?.tip ?? view.commits[move.onto];
  if (!onto)
    return diverged("ParentMoved", `the commit that it was to move onto, ${shortId(move.onto)}, is gone`);

  const own = offTrunk(
    commitsBetween(view, [onto.commit, ...ids(commitsOf(view, move.leaving))], head.commit),
  );
  const root = rootOf(own);
  const from = root?.parents[0];
  if (!root || !from) return notOneChain(own);
  const isPast = view.commits[from]?.onTrunk && ancestors(view, from).has(onto.commit);
  return {
    ...{
      kind: "ParentAdvance",
      from,
      to: revisionOf(onto),
      own: own.map(({ change }) => change),
      cause: move.why,
    },
    rebase: from === onto.commit || isPast ? null : root,
    commits: subjects(commitsBetween(view, [from], onto.commit)),
  };
}

/** `ofParent` are the parent's head, and the base that it may have left since. */
function squashedIntoParent({ view, thread }: Situation, ofParent: string[]): boolean {
  const [target = ""] = view.bookmarks.get(thread.bookmark) ?? [];
  const checkpointIsGone =
    thread.checkpoint !== null && commitsOfChange(view, thread.checkpoint.change).length === 0;
  return (
    checkpointIsGone && view.commits[target]?.onTrunk === false && ancestors(view, ...ofParent).has(target)
  );
}

function classifyEdge(situation: Situation, base: Revision, parent: Parent): Need | null {
  const { view, head } = situation;
  const { tip } = parent;
  const name = quote(parent.name);
  const belowParent = ancestors(view, parent.head.commit);
  const bases = ids(commitsOfChange(view, base.change));

  if (squashedIntoParent(situation, [parent.head.commit, ...bases])) {
    return diverged("SquashedIntoParent", `its work was squashed into its parent, ${name}`);
  }
  if (isUnsettled(view, parent)) {
    return situation.stale || tip.commit !== base.commit ? { kind: "Waiting", parent: parent.name } : null;
  }
  if (bases.some((id) => !belowParent.has(id))) {
    return diverged("ParentMoved", `its parent, ${name}, moved backwards or elsewhere`);
  }
  const above = commitsBetween(view, [parent.head.commit], head.commit);
  const own = offTrunk(above);
  const root = rootOf(own);
  if (!root) return notOneChain(own);

  const carried = ancestors(view, head.commit).has(tip.commit);
  if (carried && tip.commit === base.commit) return null;
  if (!carried && above.length > own.length) {
    return diverged("ParentMoved", `it sits on commits of the trunk that its parent, ${name}, does not have`);
  }
  const added = commitsBetween(view, carried ? bases : root.parents, tip.commit);
  return {
    kind: carried ? "NativeRewrite" : "ParentAdvance",
    from: carried ? base.commit : (root.parents[0] ?? base.commit),
    to: revisionOf(tip),
    rebase: carried ? null : root,
    own: own.map(({ change }) => change),
    cause: `The parent thread ${name} ${carried ? "changed its work" : "has new work"}`,
    commits: subjects(bases.length && added.length ? added : [tip]),
  };
}

/** Work that a parent added just before it was closed still reaches the thread. Nothing else of it does. */
function lastAdvance(situation: Situation): Need | null {
  const { view, thread, threads } = situation;
  const edge = thread.follows;
  const parent = edge?.state === "dormant" ? threads.find(({ id }) => id === edge.parentId) : undefined;
  const [head, twin] = commitsOfChange(view, parent?.checkpoint?.change ?? "");
  if (!edge || !parent || !head || twin || parent.merged) return null;
  const tip = workTip(view, head);
  const need =
    tip.change === edge.base.change
      ? null
      : classifyEdge(situation, edge.base, { name: parent.name, head, tip });
  return need?.kind === "ParentAdvance" ? need : null;
}

/** What a thread needs, from the shape of the history alone. */
export function classify(situation: Situation): Need {
  const { view, thread, head, disk, stale, raced } = situation;
  const chain = chainOf(view, head);
  const parent = liveParent(situation, thread.follows);
  const own = parent ? offTrunk(commitsBetween(view, [parent.head.commit], head.commit)) : chain;

  const scratch = scratchOf(view, thread.workspaceName, own);
  const twins = raced
    ? [...chain, ...scratch].filter(({ divergent }) => divergent).map(({ change }) => change)
    : [];
  if (twins.length || scratch.length) return { kind: "Untidy", twins, scratch };
  const twin = own.find(({ divergent }) => divergent);
  if (twin) return diverged("Divergent", `its change ${shortId(twin.change)} is divergent`);

  if (thread.move) return classifyMove(situation, thread.move);
  const ofEdge =
    parent && thread.follows ? classifyEdge(situation, thread.follows.base, parent) : lastAdvance(situation);
  if (ofEdge) return ofEdge;
  if (!stale) return { kind: "AlreadyAligned" };
  return {
    ...{ kind: "NativeRewrite", from: disk.commit, to: revisionOf(head), rebase: null, own: [], commits: [] },
    cause: "This thread's history was rewritten from outside its workspace",
  };
}
