import type { Plan } from "../approval.ts";
import { KikiError } from "../errors.ts";
import type { Repo } from "../repo.ts";
import {
  ancestors,
  type Commit,
  commitsBetween,
  headOf,
  type RepoView,
  type Revision,
  ROOT_COMMIT,
  revisionOf,
  workTip,
} from "../repo-view.ts";
import { counted, shortId } from "../text.ts";
import { isOpen, type Thread } from "../thread.ts";

/** What `kk land` does once it is approved. */
export interface Landing {
  trunk: string;
  /** Where the local trunk is; null if it has no commit yet. */
  from: string | null;
  tip: Revision;
  commits: number;
  undescribed: { change: string; message: string }[];
  /** Those whose work is then all on the trunk, ancestors first. */
  threads: { id: string; name: string; changes: string[] }[];
}

/** The thread under its unmerged ancestors. */
export function stackOf(thread: Thread, all: Thread[]): Thread[] {
  const parent = all.find(({ id, merged }) => id === thread.follows?.parentId && !merged);
  return parent ? [...stackOf(parent, all), thread] : [thread];
}

function tipOf(view: RepoView, thread: Thread): Commit | undefined {
  const bookmarked = view.commits[view.bookmarks.get(thread.bookmark)?.[0] ?? ""];
  const head = isOpen(thread) ? headOf(view, thread.workspaceName) : bookmarked;
  return head && workTip(view, head);
}

export function planLanding(view: RepoView, repo: Repo, stack: Thread[], from: string | null): Plan<Landing> {
  const thread = stack.at(-1) as Thread;
  const refuse = (message: string, hint: string) => new KikiError("failed", message, hint);
  if (!view.trunk)
    throw refuse(`${repo.name} has no trunk`, "make one with `jj bookmark create main -r 'root()'`");
  const trunk = view.trunk.name;
  const tip = tipOf(view, thread);
  if (!tip) throw refuse(`the work of ${thread.name} was not found`, `run \`kk repair ${thread.name}\``);
  const commits = commitsBetween(view, [view.trunk.tip, ROOT_COMMIT], tip.commit).reverse();
  if (tip.onTrunk || commits.length === 0) {
    throw refuse(
      `${thread.name} has no work that ${trunk} lacks`,
      `close it with \`kk close ${thread.name}\``,
    );
  }
  const below = ancestors(view, tip.commit);
  if (!below.has(view.trunk.tip)) {
    const hint = `run \`kk sync ${thread.name} --trunk\`, then land it`;
    throw refuse(`${trunk} has moved on since ${thread.name} left it, and only moves forward`, hint);
  }
  const broken = commits.find(({ conflict, divergent }) => conflict || divergent);
  if (broken) {
    const [fault, mend] = broken.conflict
      ? ["has a conflict", "resolve it, or squash its resolution into it"]
      : ["is divergent", "run `kk repair`"];
    throw new KikiError("needs-person", `commit ${shortId(broken.commit)} ${fault}`, mend);
  }

  const tips = stack.flatMap((each) => {
    const own = tipOf(view, each);
    return own && below.has(own.commit) ? [{ thread: each, own, holds: ancestors(view, own.commit) }] : [];
  });
  const ownerOf = ({ commit }: Commit) => tips.find(({ holds }) => holds.has(commit))?.thread ?? thread;
  const undescribed = commits
    .filter(({ subject }) => !subject)
    .map((each) => ({ change: each.change, message: ownerOf(each).name }));
  const others = tips.filter((each) => each.thread !== thread).map((each) => each.thread.name);
  return {
    title: `Land ${repo.name}/${thread.name} on ${trunk}?`,
    lines: [
      `${trunk} moves forward${from ? ` from ${shortId(from)}` : ""} by ${counted(commits.length, "commit")}:`,
      ...commits.map(
        (each) =>
          `  ${shortId(each.commit)} ${each.subject || `(to be described as "${ownerOf(each).name}")`}`,
      ),
      ...(others.length ? [`That lands the work of ${others.join(", ")} too.`] : []),
      "Threads that follow move onto it, as after a merge. Nothing is pushed.",
    ],
    data: {
      trunk,
      from,
      tip: revisionOf(tip),
      commits: commits.length,
      undescribed,
      threads: tips.map(({ thread: { id, name }, own }) => ({ id, name, changes: [own.change] })),
    },
  };
}
