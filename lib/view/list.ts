import type { ThreadSummary } from "../model/summary.ts";
import { isOpen } from "../model/thread.ts";
import {
  age,
  behindMark,
  cascadeBadge,
  checkpointMark,
  followsMark,
  nameTone,
  pullRequest,
  spelled,
  stateBadge,
} from "./badges.ts";
import { compare, flatten, forest } from "./forest.ts";
import { bold, gap, joined, type Line, span, table } from "./line.ts";

export interface ListOptions {
  now: number;
  /** The thread that the caller is in. */
  currentId?: string | null | undefined;
  repoColumn?: boolean;
}

/** `kk ls`: a line for each thread, parents before children. */
export function listLines(threads: readonly ThreadSummary[], options: ListOptions): Line[] {
  const ordered = flatten(forest(threads)).sort((a, b) => compare(a.repo, b.repo));
  const rows = ordered.map((thread) => cells(thread, options));
  const titles = ["", "REPO", "THREAD", "CASCADE", "AGENT", "FOLLOWS", "PR", "AGE", "DESCRIPTION"];
  const header = titles.map((title, i) =>
    title && rows.some((row) => row[i]?.length) ? [span(title, "dim")] : [],
  );
  return rows.length > 0 ? table([header, ...rows]) : [];
}

function cells(thread: ThreadSummary, options: ListOptions): Line[] {
  const follows = thread.follows === null ? [] : [span(thread.follows)];
  return [
    thread.id === options.currentId ? [span("▸", "accent")] : [],
    options.repoColumn ? [span(thread.repo, "dim")] : [],
    joined([[bold(thread.name, nameTone(thread))], checkpointMark(thread)], gap()),
    isOpen(thread) ? spelled(cascadeBadge(thread)) : [],
    spelled(stateBadge(thread)),
    joined([followsMark(thread), follows, behindMark(thread)], gap()),
    joined([pullRequest(thread), remoteUpdate(thread)]),
    [span(age(thread.lastActivity, options.now), "dim")],
    thread.description ? [span(thread.description, "dim")] : [],
  ];
}

export function remoteUpdate(thread: ThreadSummary): Line {
  return thread.remoteUpdatePending ? [span("remote update pending", "warn")] : [];
}
