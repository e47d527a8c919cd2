import type { RepoSummary, ThreadSummary } from "../lib/model/summary.ts";
import { isOpen } from "../lib/model/thread.ts";
import { compare, forest, type ThreadNode } from "../lib/view/forest.ts";
import { fieldText } from "./field.ts";
import type { Section, State } from "./state.ts";

export type Row =
  | { kind: "trunk"; repo: RepoSummary }
  | { kind: "thread"; thread: ThreadSummary; rails: string }
  | { kind: "spacer"; rails: string };

export type Rows = Record<Section, Row[]>;

export function inScope(state: State, thread: ThreadSummary): boolean {
  return state.allRepos || thread.repoId === state.setting.repoId;
}

let last: { inputs: unknown[]; rows: Rows } | undefined;

/** What the two sections list. Kept from one call to the next, since most keys only move the cursor. */
export function listedRows(state: State): Rows {
  const inputs = [state.threads, state.repos, state.showClosed, state.allRepos, state.filter, state.setting];
  if (!last?.inputs.every((input, i) => input === inputs[i])) last = { inputs, rows: buildRows(state) };
  return last.rows;
}

function buildRows(state: State): Rows {
  const filter = fieldText(state.filter).trim().toLowerCase();
  const threads = state.threads.filter(
    (thread) =>
      inScope(state, thread) &&
      thread.lifecycle !== "Destroyed" &&
      (state.showClosed || isOpen(thread)) &&
      thread.name.toLowerCase().includes(filter),
  );
  const stack = state.repos
    .toSorted((a, b) => compare(a.name, b.name))
    .flatMap((repo): Row[] => {
      const roots = forest(threads.filter((thread) => thread.repoId === repo.id));
      if (roots.length === 0) return [];
      return [{ kind: "spacer", rails: "" }, { kind: "trunk", repo }, ...branches(roots, "")];
    })
    .slice(1);
  const activity = threads
    .toSorted((a, b) => compare(b.lastActivity, a.lastActivity))
    .map((thread): Row => ({ kind: "thread", thread, rails: "" }));
  return { stack, activity };
}

/** The last child goes straight on below its parent and the others branch off, so a chain needs no indent. */
function branches(nodes: ThreadNode[], rails: string): Row[] {
  return nodes.flatMap(({ thread, children }, i): Row[] => {
    const isLast = i === nodes.length - 1;
    return [
      { kind: "spacer", rails: `${rails}│` },
      { kind: "thread", thread, rails: isLast ? rails : `${rails}├─` },
      ...branches(children, isLast ? rails : `${rails}│ `),
    ];
  });
}

export function threadsOf(rows: Row[]): ThreadSummary[] {
  return rows.flatMap((row) => (row.kind === "thread" ? [row.thread] : []));
}

export function threadById(state: State, id: string | null): ThreadSummary | undefined {
  return state.threads.find((thread) => thread.id === id);
}

export function cursorThread(state: State): ThreadSummary | undefined {
  return threadById(state, state.cursorId);
}

/** The repo of the cursor's thread, or else the one that the screen was opened in. */
export function cursorRepo(state: State): RepoSummary | undefined {
  const id = cursorThread(state)?.repoId ?? state.setting.repoId;
  return state.repos.find((repo) => repo.id === id);
}
