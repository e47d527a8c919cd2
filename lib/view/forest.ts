import type { ThreadSummary } from "../model/summary.ts";

export interface ThreadNode {
  thread: ThreadSummary;
  children: ThreadNode[];
}

/** The follows trees, oldest sibling first. A thread whose parent is not listed is a root. */
export function forest(threads: readonly ThreadSummary[]): ThreadNode[] {
  const oldestFirst = threads.toSorted((a, b) => compare(a.createdAt, b.createdAt));
  const nodes = new Map<string, ThreadNode>(oldestFirst.map((t) => [t.id, { thread: t, children: [] }]));
  const roots: ThreadNode[] = [];
  for (const node of nodes.values()) (nodes.get(node.thread.parentId ?? "")?.children ?? roots).push(node);
  return roots;
}

/** Parents before their children. */
export function flatten(nodes: ThreadNode[]): ThreadSummary[] {
  return nodes.flatMap((node) => [node.thread, ...flatten(node.children)]);
}

/** The thread, its parent, and so on, as far as they are listed. */
export function lineage(thread: ThreadSummary, threads: readonly ThreadSummary[]): ThreadSummary[] {
  const byId = new Map(threads.map((each) => [each.id, each]));
  const chain = new Set([thread]);
  // A set's iterator visits what is added meanwhile.
  for (const each of chain) chain.add(byId.get(each.parentId ?? "") ?? each);
  return [...chain];
}

/** Not `localeCompare`, whose first call loads collation tables. */
export function compare(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
