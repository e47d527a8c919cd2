// Compares a thread with its projections, and names the plans that would mend each difference.
import type { RepairPlan } from "../approval.ts";
import type { ErrorData } from "../errors.ts";
import {
  ancestors,
  type Commit,
  commitsOfChange,
  headOf,
  type RepoView,
  revisionOf,
  workTip,
} from "../repo-view.ts";
import { shellQuote, shortId } from "../text.ts";
import type { FaultReason, Thread } from "../thread.ts";

export interface DirectoryFacts {
  /** What is at the thread's path. `name` is that of the jj workspace in it. */
  found: { path: string; inode: number; name: string | null; ofAnotherRepo: boolean } | null;
  /** Another directory, which jj takes for the workspace. */
  recordedAt: string | null;
}

export interface Facts {
  view: RepoView;
  directory: DirectoryFacts;
  /** Of the directory that kiki made, if known. */
  inode: number | null;
  hasSession: boolean;
}

export interface Diagnosis {
  faults: FaultReason[];
  /** Corrections to the record that have exactly one possible result. */
  mends: Partial<Thread>;
}

function workspaceDiagnosis(thread: Thread, { view, directory, inode }: Facts): Diagnosis {
  const fault = (reason: FaultReason) => ({ faults: [reason], mends: {} });
  const { found, recordedAt } = directory;
  if (!found) return fault("WorkspaceDirectoryMissing");
  if (recordedAt || found.ofAnotherRepo) return fault("WorkspacePathMismatch");
  if (found.name === null) return fault("WorkspaceRecordMissing");
  const isKnown = view.workspaces.has(thread.workspaceName);
  if (found.path === thread.workspace && found.name === thread.workspaceName) {
    return isKnown ? { faults: [], mends: {} } : fault("WorkspaceRecordMissing");
  }
  const isSame = found.inode === inode && view.workspaces.has(found.name);
  if (!isSame || (found.name !== thread.workspaceName && isKnown)) return fault("WorkspacePathMismatch");
  return { faults: [], mends: { workspace: found.path, workspaceName: found.name } };
}

export const bookmarkTargets = (view: RepoView, name: string): Commit[] =>
  (view.bookmarks.get(name) ?? []).flatMap((id) => view.commits[id] ?? []);

function bookmarkDiagnosis(thread: Thread, view: RepoView): Diagnosis {
  const sound = { faults: [], mends: {} };
  const { checkpoint, follows } = thread;
  const targets = bookmarkTargets(view, thread.bookmark);
  const [target] = targets;
  if (thread.merged || !checkpoint) return sound;
  if (!target) return { faults: ["BookmarkMissing"], mends: {} };
  // Twins of the checkpoint are the cascade's to converge.
  if (targets.every(({ change }) => change === checkpoint.change)) return sound;
  const head = headOf(view, thread.workspaceName);
  if (!head) return sound;
  if (targets.length === 1 && !target.onTrunk && ancestors(view, head.commit).has(target.commit)) {
    const inherited = ancestors(
      view,
      ...commitsOfChange(view, follows?.base.change ?? "").map(({ commit }) => commit),
    );
    const before = commitsOfChange(view, checkpoint.change);
    // A squash ends the checkpoint's change, and jj takes the bookmark to where the work went.
    if (inherited.has(target.commit) && before.length === 0) return sound;
    const isForward = before.every(({ commit }) => ancestors(view, target.commit).has(commit));
    if (!inherited.has(target.commit) && (isForward || target === workTip(view, head))) {
      return { faults: [], mends: { checkpoint: revisionOf(target) } };
    }
  }
  return { faults: ["BookmarkMoved"], mends: {} };
}

export function diagnose(thread: Thread, facts: Facts): Diagnosis {
  const workspace = workspaceDiagnosis(thread, facts);
  const bookmark = bookmarkDiagnosis({ ...thread, ...workspace.mends }, facts.view);
  return {
    faults: [
      ...workspace.faults,
      ...bookmark.faults,
      ...(facts.hasSession ? [] : ["SessionMissing" as const]),
    ],
    mends: { ...workspace.mends, ...bookmark.mends },
  };
}

export const agreesWith = (thread: Thread, { faults, mends }: Diagnosis): boolean =>
  faults.join() === thread.faults.join() && Object.keys(mends).length === 0;

export function describeFault({ workspace, bookmark }: Thread, reason: FaultReason): string {
  const what: Record<FaultReason, string> = {
    WorkspaceDirectoryMissing: `${workspace} is gone`,
    WorkspaceRecordMissing: `jj no longer has a workspace at ${workspace}`,
    WorkspacePathMismatch: `${workspace} is not the directory that holds its workspace`,
    BookmarkMissing: `the bookmark ${bookmark} is gone`,
    BookmarkMoved: `the bookmark ${bookmark} was moved off its work`,
    SessionMissing: "its tmux session is gone",
  };
  return `${reason}: ${what[reason]}`;
}

export function faultError(thread: Thread, faults: FaultReason[]): ErrorData | null {
  if (faults.length === 0) return null;
  const verb = faults.join() === "SessionMissing" ? "switch" : "repair";
  return {
    kind: "needs-person",
    message: faults.map((reason) => describeFault(thread, reason)).join("; "),
    hint: `run \`kk ${verb} ${shellQuote(thread.name)}\``,
  };
}

/** The one other bookmark on the checkpoint, which is what a rename leaves. */
export function renamedBookmark(thread: Thread, view: RepoView, taken: string[]): string | null {
  const names = [...view.bookmarks.keys()].filter(
    (name) =>
      ![...taken, view.trunk?.name].includes(name) &&
      !name.startsWith("kiki/") &&
      bookmarkTargets(view, name).some(({ change }) => change === thread.checkpoint?.change),
  );
  return names.length === 1 ? (names[0] ?? null) : null;
}

export interface Leads {
  /** Where the workspace seems to be now. */
  path: string | null;
  bookmark: string | null;
}

export function faultPlans(thread: Thread, view: RepoView, leads: Leads): RepairPlan[] {
  const adopt = leads.path
    ? `Goes on in ${leads.path}.`
    : "Goes on in the directory that you name with --path.";
  const close = ["close", "Closes the thread, and keeps its revisions."];
  const restore = ["restore-bookmark", `Sets ${thread.bookmark} to the thread's work again.`];
  const [target, twin] = bookmarkTargets(view, thread.bookmark);
  const effects: Record<FaultReason, (string[] | false | null | undefined)[]> = {
    WorkspaceDirectoryMissing: [
      ["recreate-workspace", "Makes the directory again, with the last edits that jj recorded."],
      ["adopt-moved-directory", adopt],
      close,
    ],
    WorkspaceRecordMissing: [
      ["recreate-record", "Registers the directory with jj again, and keeps its files."],
      close,
    ],
    WorkspacePathMismatch: [["adopt-path", adopt], close],
    BookmarkMissing: [
      restore,
      leads.bookmark !== null && ["adopt-rename", `Takes ${leads.bookmark} as its bookmark.`],
    ],
    BookmarkMoved: [
      restore,
      target && !twin && ["adopt-bookmark", `Takes ${shortId(target.commit)} as its checkpoint.`],
    ],
    SessionMissing: [
      !thread.faults.includes("WorkspaceDirectoryMissing") && [
        "restart-session",
        "Starts the session again, and resumes the conversation.",
      ],
      close,
    ],
  };
  const plans = thread.faults.flatMap((reason) =>
    effects[reason].flatMap((entry) => {
      const [name, effect] = entry || [];
      return name && effect
        ? { name, effect, problem: describeFault(thread, reason), destructive: name === "close" }
        : [];
    }),
  );
  return plans.filter((plan, index) => plans.findLastIndex(({ name }) => name === plan.name) === index);
}
