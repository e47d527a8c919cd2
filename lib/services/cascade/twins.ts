import { graftGains } from "../../adapters/jj/parking.ts";
import { repoJj } from "../../adapters/jj/repo-files.ts";
import {
  byChange,
  copyTree,
  describe,
  readDescription,
  rebase,
  setBookmark,
  squash,
  stillVisible,
} from "../../adapters/jj/rewrites.ts";
import { type Jj, JjError } from "../../adapters/jj/runner.ts";
import { diffTree, interdiff } from "../../adapters/jj/trees.ts";
import { type RefCommit, readCommits, readEvolution, type Version } from "../../adapters/jj/view.ts";
import { SCRATCH_TWIN } from "../../model/cascade/scratch.ts";
import { KikiError } from "../../model/errors.ts";
import type { Repo } from "../../model/repo.ts";
import { shortId } from "../../model/text.ts";
import type { World } from "../world.ts";

const STEPS_PER_TWIN = 10;
const MAX_FAILURES = 3;
/** Under the write lock nothing of kiki's is parked, so reading at the present operation is safe. */
const NOW = "@";

interface Pair {
  kept: RefCommit;
  twin: RefCommit;
  others: string[];
  /** The newest version that both grew from. */
  shared: Version;
}

const allBut = (change: string, commits: string[]) =>
  `${byChange(change)} ~ (${commits.join("|") || "none()"})`;

const isRetired = ({ subject }: RefCommit) => subject === SCRATCH_TWIN;

const cannot = (change: string, why: string) =>
  new KikiError(
    "needs-person",
    `the twins of change ${shortId(change)} ${why}`,
    "run `jj abandon` on the one that you do not want",
  );

/** The lowest divergent change first, since converging it rebases the rest. */
async function nextPair(jj: Jj, commits: RefCommit[]): Promise<Pair | null> {
  const twinsOf = ({ change }: RefCommit) => commits.filter((commit) => commit.change === change);
  const lowest = commits.findLast((commit) => twinsOf(commit).length > 1);
  if (!lowest) return null;
  const [kept, twin, ...others] = twinsOf(lowest).sort(
    (a, b) => b.workspaces.length - a.workspaces.length || Number(isRetired(a)) - Number(isRetired(b)),
  );
  if (!kept || !twin) return null;
  if (twin.workspaces.length > 0) throw cannot(kept.change, "are the heads of two workspaces");
  const [ofKept, ofTwin] = await Promise.all(
    [kept, twin].map(({ commit }) => readEvolution(jj, NOW, [commit])),
  );
  const shared = ofKept?.find(({ commit }) => ofTwin?.some((version) => version.commit === commit));
  if (!shared) throw cannot(kept.change, "have no version in common");
  return { kept, twin, others: others.map(({ commit }) => commit), shared };
}

async function agreeOnParents(jj: Jj, { kept, twin, shared }: Pair): Promise<boolean> {
  if (kept.parents.join() === twin.parents.join()) return false;
  const parentChanges = async (commit: string) =>
    (await readCommits(jj, NOW, `${commit}-`)).map(({ change }) => change).join();
  const keptStayed = (await parentChanges(kept.commit)) === (await parentChanges(shared.commit));
  const [mover, leader] = keptStayed ? [kept, twin] : [twin, kept];
  await rebase(jj, stillVisible(mover.commit), leader.parents.map(stillVisible));
  return true;
}

async function agreeOnDescription(jj: Jj, { kept, twin, shared }: Pair): Promise<boolean> {
  const [ours = "", theirs = "", before] = await Promise.all(
    [kept.commit, twin.commit, shared.commit].map((id) => readDescription(jj, NOW, id)),
  );
  if (theirs === before || theirs === ours || (theirs !== "" && ours !== before && ours.includes(theirs)))
    return false;
  if (theirs === "" && ours !== before) return false;
  await describe(jj, stillVisible(kept.commit), ours === before ? theirs : `${ours}\n${theirs}`);
  return true;
}

async function agreeOnFiles(jj: Jj, { kept, twin, others, shared }: Pair): Promise<boolean> {
  if ((await diffTree(jj, NOW, kept.commit, twin.commit)).length === 0) return false;
  const edited = async ({ commit }: RefCommit) =>
    (await interdiff(jj, NOW, shared.commit, commit)).length > 0;
  const [keptEdited, twinEdited] = await Promise.all([edited(kept), edited(twin)]);
  if (twinEdited && !keptEdited) {
    await copyTree(jj, twin.commit, stillVisible(kept.commit));
    return true;
  }
  if (twinEdited) await graftGains(jj, shared, twin, stillVisible(kept.commit));
  await copyTree(jj, allBut(kept.change, [twin.commit, ...others]), stillVisible(twin.commit));
  return true;
}

/** Hands all that rests on the twin to the kept one, and marks it as having nothing more to give. */
async function retire(jj: Jj, { kept, twin }: Pair): Promise<void> {
  const into = stillVisible(kept.commit);
  await rebase(jj, `${stillVisible(twin.commit)}+`, [into]);
  for (const name of twin.bookmarks) await setBookmark(jj, name, into);
  await describe(jj, stillVisible(`(${twin.commit} ~ working_copies())`), SCRATCH_TWIN);
}

/** Squashing it, once it is empty, changes no file and notes it in the kept one's evolution. */
async function drop(jj: Jj, { kept, twin, others }: Pair): Promise<void> {
  await jj.write(["restore", "--changes-in", stillVisible(`heads(${twin.commit}::) & ${twin.commit}`)]);
  await squash(jj, `exactly(${allBut(kept.change, [kept.commit, ...others])}, 1)`, stillVisible(kept.commit));
}

async function bringCloser(jj: Jj, pair: Pair): Promise<void> {
  if (isRetired(pair.twin)) return drop(jj, pair);
  for (const agree of [agreeOnParents, agreeOnDescription, agreeOnFiles]) if (await agree(jj, pair)) return;
  await retire(jj, pair);
}

/**
 * Merges the twins of these changes, and of their descendants, into one commit each. No workspace's files are
 * touched. Each step leaves the work of both, so an interrupted run can begin again. Needs the write lock.
 */
export async function converge(world: World, repo: Repo, changes: string[]): Promise<void> {
  const desk = repoJj(world, repo, "converge");
  // With no operation named, jj first merges any that ran at once.
  const jj: Jj = { ...desk, read: (_, args, options) => desk.write(args, options) };
  const divergent = () =>
    readCommits(jj, NOW, `(${[...new Set(changes)].map(byChange).join("|")}):: & divergent()`);
  let failures = 0;
  let commits = await divergent();
  for (let steps = commits.length * STEPS_PER_TWIN; steps > 0; steps--) {
    const pair = await nextPair(jj, commits);
    if (!pair) return;
    // A step fails if someone else's jj rewrites a twin under it; the next starts from what is there then.
    await bringCloser(jj, pair).catch((error) => {
      if (!(error instanceof JjError) || ++failures > MAX_FAILURES) throw error;
    });
    commits = await divergent();
  }
  if (commits[0]) throw cannot(commits[0].change, "keep changing");
}

/** For twins that a race left. If they cannot be converged they become a person's to decide. */
export async function convergeRaced(world: World, repo: Repo, changes: string[]): Promise<void> {
  try {
    await converge(world, repo, changes);
  } catch (error) {
    if (!(error instanceof KikiError)) throw error;
    world.log("twins were left for a person", error);
    await world.watcher.sighting(repo.id);
    await world.watcher.forgetRace(repo.id);
  }
}
