import type { ThreadSummary } from "../model/summary.ts";
import { shortId } from "../model/text.ts";
import { isOpen } from "../model/thread.ts";
import { age, cascadeBadge, marks, nameTone, pullRequestState, spelled, stateBadge } from "./badges.ts";
import { forest, lineage, type ThreadNode } from "./forest.ts";
import { bold, clip, joined, type Line, span, table } from "./line.ts";
import { remoteUpdate } from "./list.ts";

export interface LogRevision {
  changeId: string;
  commitId: string;
  /** The first line. */
  description: string;
  empty: boolean;
  conflict: boolean;
  /** It is its thread's `@`. */
  head: boolean;
}

export interface LogOptions {
  now: number;
  trunk: string | null;
  currentId?: string | null | undefined;
  wide?: boolean;
  /** By thread id, its own revisions, newest first. A thread that has no entry gets one line. */
  revisions?: Record<string, readonly LogRevision[]>;
}

const DESCRIPTION_COLUMNS = 50;

/** `kk log`: one repo's threads as a graph, children above parents and the trunk last, as jj draws it. */
export function logLines(threads: readonly ThreadSummary[], options: LogOptions): Line[] {
  const current = threads.find((thread) => thread.id === options.currentId);
  const spine = new Set(current ? lineage(current, threads) : []);
  // Only the threads' own lines are aligned with each other.
  const entries: ({ cells: Line[] } | { line: Line })[] = [];

  const draw = (nodes: ThreadNode[], rails: string) => {
    const straight = nodes.find((node) => spine.has(node.thread)) ?? nodes[0];
    if (straight) drawNode(straight, rails);
    for (const node of nodes.filter((each) => each !== straight)) {
      drawNode(node, `${rails}│ `);
      entries.push({ line: [span(`${rails}├─╯`, "faint")] });
    }
  };
  const drawNode = ({ thread, children }: ThreadNode, rails: string) => {
    draw(children, rails);
    entries.push({ cells: threadCells(thread, rails, options) });
    for (const revision of options.revisions?.[thread.id] ?? []) {
      entries.push({ line: [span(`${rails}│ `, "faint"), ...revisionLine(revision)] });
    }
  };
  draw(forest(threads), "");

  const aligned = table(entries.map((entry) => ("cells" in entry ? entry.cells : [])));
  const lines = entries.map((entry, i) => ("line" in entry ? entry.line : (aligned[i] ?? [])));
  return [...lines, [span("●─", "dim"), bold(options.trunk ?? "(no trunk)", "dim")]];
}

function threadCells(thread: ThreadSummary, rails: string, options: LogOptions): Line[] {
  const isCurrent = thread.id === options.currentId;
  const state = stateBadge(thread);
  const description = clip([span(thread.description)], DESCRIPTION_COLUMNS);
  const always = [
    [
      span(rails, "faint"),
      span("●─", isCurrent ? "accent" : "dim"),
      bold(thread.name, nameTone(thread)),
      ...(isCurrent ? [span(" ▸", "accent")] : []),
    ],
    thread.pr ? [span(`[#${thread.pr.number}]`, "info")] : [],
    isOpen(thread) ? spelled(cascadeBadge(thread)) : [],
    options.wide || thread.lifecycle !== "Active" ? spelled(state) : [span(state.glyph, state.tone)],
    marks(thread),
  ];
  const wide = options.wide
    ? [pullRequestState(thread), [span(age(thread.lastActivity, options.now), "dim")]]
    : [];
  const quoted = thread.description ? [span('"'), ...description, span('"')] : [];
  return [...always, ...wide, joined([remoteUpdate(thread), quoted])];
}

export function revisionLine(revision: LogRevision): Line {
  return joined(
    [
      [revision.head ? bold("@", "good") : span("○", "dim")],
      [span(shortId(revision.changeId), "accent")],
      [span(shortId(revision.commitId), "dim")],
      revision.conflict ? [span("conflict", "bad")] : [],
      revision.empty ? [span("(empty)", "dim")] : [],
      [revision.description ? span(revision.description) : span("(no description)", "dim")],
    ],
    span(" "),
  );
}
