export interface GraphNode {
  id: string;
  deps: string[];
}

/** Each node after its deps, otherwise in the order given, and the cycles that stood in the way of that. */
export function sortByDeps<T extends GraphNode>(nodes: T[]): { sorted: T[]; cycles: string[][] } {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const sorted: T[] = [];
  const cycles: string[][] = [];
  const path: string[] = [];
  const seen = new Map<string, "open" | "closed">();
  const inCycle = new Set<string>();
  const visit = (node: T | undefined) => {
    if (!node || seen.get(node.id) === "closed") return;
    if (seen.has(node.id)) {
      // One cycle for each node that closes some: a dense knot has far more than anyone could read.
      if (!inCycle.has(node.id)) cycles.push([...path.slice(path.indexOf(node.id)), node.id]);
      inCycle.add(node.id);
      return;
    }
    seen.set(node.id, "open");
    path.push(node.id);
    for (const dep of node.deps) visit(byId.get(dep));
    path.pop();
    seen.set(node.id, "closed");
    sorted.push(node);
  };
  for (const node of nodes) visit(node);
  return { sorted, cycles };
}

/** For each node, how many nodes the longest chain that waits on it has, itself included. */
export function chainLengths(nodes: GraphNode[]): Map<string, number> {
  const lengths = new Map(nodes.map((node) => [node.id, 1]));
  for (const node of sortByDeps(nodes).sorted.reverse()) {
    const below = (lengths.get(node.id) ?? 1) + 1;
    for (const dep of node.deps) lengths.set(dep, Math.max(lengths.get(dep) ?? 1, below));
  }
  return lengths;
}
