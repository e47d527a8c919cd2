import type { Approval } from "./approval.ts";
import { type Backlog, backlogOf, type Intent } from "./cascade/intent.ts";
import type { Repo } from "./repo.ts";
import { ancestors, type Commit, commitsBetween, headOf, type RepoView, workTip } from "./repo-view.ts";
import type { StatusShare } from "./status.ts";
import type { AgentState, CascadeState, CheckpointState, ThreadSummary, Wait } from "./summary.ts";
import { counted, shellQuote, shortId } from "./text.ts";
import { isOpen, type Thread } from "./thread.ts";

export interface RepoFacts {
  repo: Repo;
  /** Null if jj cannot read the repo. */
  view: RepoView | null;
  threads: Thread[];
  intents: Intent[];
  approvals: Approval[];
  shares: Record<string, StatusShare[]>;
}

function cascadeState(
  { movable, stopped, owed, conflict }: Backlog,
  head: Commit | undefined,
  agent: AgentState,
): CascadeState {
  if (stopped?.obstacle || conflict) return "conflicted";
  if (movable || stopped) return "pending";
  if (head?.conflict) return "conflicted";
  // An idle agent gets its note with its next prompt, and is not woken for it.
  return owed.length > 0 && (agent === "working" || agent === "blocked") ? "pending" : "in sync";
}

function checkpointState(view: RepoView, thread: Thread, head: Commit): CheckpointState {
  const [target, another] = view.bookmarks.get(thread.bookmark) ?? [];
  if (!target) return thread.merged ? "current" : "diverged";
  if (another || !ancestors(view, head.commit).has(target)) return "diverged";
  return commitsBetween(view, [target], head.commit).every(({ blank }) => blank) ? "current" : "behind";
}

function waitsOf(thread: Thread, backlog: Backlog, agent: AgentState, approvals: Approval[]): Wait[] {
  const { stopped, owed, conflict } = backlog;
  const repair = `kk repair ${shellQuote(thread.name)}`;
  const waits: Wait[] = [];
  const forPerson = (text: string, hint: string) => waits.push({ text, hint, needsPerson: true });
  if (thread.error) forPerson(thread.error.message, repair);
  if (stopped?.obstacle) forPerson(stopped.obstacle.message, repair);
  if (stopped?.waitingFor)
    waits.push({ text: `waits for ${stopped.waitingFor}, which is conflicted`, needsPerson: false });
  if (conflict) {
    const files = conflict.report.conflicts;
    const text = `conflicts in ${files.length === 1 ? files[0] : counted(files.length, "file")}`;
    if (agent === "blocked" || agent === "exited") forPerson(text, "jj resolve");
    else waits.push({ text, needsPerson: false });
  }
  for (const { kind, from } of owed) {
    if (kind === "EditsDisplaced")
      waits.push({
        text: `an undo took edits off the disk; they are in commit ${shortId(from)}`,
        needsPerson: false,
      });
  }
  for (const { id, title, threadId, requestedBy } of approvals) {
    if (threadId === thread.id || requestedBy === `agent:${thread.id}`)
      forPerson(`waits for approval: ${title}`, `kk approve ${id}`);
  }
  return waits;
}

function summarize(
  { repo, view, threads, intents, approvals, shares }: RepoFacts,
  thread: Thread,
): ThreadSummary {
  const open = isOpen(thread);
  const own = shares[thread.id] ?? [];
  const shared: StatusShare = Object.assign({}, ...own);
  const agent = open ? (shared.agent ?? "idle") : "exited";
  const backlog = backlogOf(open ? intents.filter(({ threadId }) => threadId === thread.id) : []);
  const atBookmark = view?.commits[view.bookmarks.get(thread.bookmark)?.[0] ?? ""];
  const head = (open && view ? headOf(view, thread.workspaceName) : undefined) ?? atBookmark;
  const tip = view && head && workTip(view, head);
  const edge = thread.move?.followsAfter?.state === "live" ? thread.move.followsAfter : thread.follows;
  const parent = threads.find(({ id }) => id === edge?.parentId);
  const isParents = (commit: Commit) => commit.onTrunk || commit.change === thread.follows?.base.change;

  return {
    id: thread.id,
    repo: repo.name,
    name: thread.name,
    harness: thread.harness,
    lifecycle: thread.lifecycle,
    cascade: open ? cascadeState(backlog, head, agent) : "in sync",
    agent,
    follows: parent?.name ?? null,
    workspace: thread.workspace,
    bookmark: thread.bookmark,
    session: thread.session.name,
    head: head?.commit ?? thread.checkpoint?.commit ?? "",
    checkpoint: open && view && head ? checkpointState(view, thread, head) : "current",
    description: tip && (tip === head || !isParents(tip)) ? tip.subject : "",
    pr: shared.pr ?? null,
    remoteUpdatePending: shared.remoteUpdatePending ?? false,
    lastActivity:
      [thread.createdAt, ...own.flatMap(({ lastActivity }) => lastActivity ?? [])].sort().at(-1) ??
      thread.createdAt,
    repoId: repo.id,
    parentId: parent?.id ?? null,
    createdAt: thread.createdAt,
    agentSince: shared.agentSince ?? thread.createdAt,
    merged: thread.merged,
    behindTrunk:
      open && !parent && view?.trunk && head ? commitsBetween(view, [head.commit], view.trunk.tip).length : 0,
    waits: [...waitsOf(thread, backlog, agent, approvals), ...own.flatMap(({ waits }) => waits ?? [])],
    model: shared.model ?? null,
    contextPercent: shared.contextPercent ?? null,
  };
}

export function summarizeAll(facts: RepoFacts): ThreadSummary[] {
  return facts.threads
    .filter(({ lifecycle }) => lifecycle !== "Destroyed")
    .map((thread) => summarize(facts, thread));
}
