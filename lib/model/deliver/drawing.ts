import { type GraphNode, sortByDeps } from "./graph.ts";

/** Two lines of the graph. The node's own glyph goes between `before` and `after`. */
export interface GraphRow<T> {
  node: T;
  before: string;
  after: string;
  below: string;
}

/**
 * Draws nodes top to bottom, each under its deps. A node keeps a lane open until its last dependent has
 * joined it. Lanes past `maxLanes` are cut off with `…`; every line has the same width.
 */
export function drawGraph<T extends GraphNode>(nodes: T[], maxLanes = 12): GraphRow<T>[] {
  const { sorted } = sortByDeps(nodes);
  const lastDependent = new Map(sorted.flatMap((node) => node.deps.map((dep) => [dep, node.id] as const)));
  const lanes: (string | null)[] = [];

  const rows = sorted.map((node) => {
    const joined = node.deps.map((dep) => lanes.indexOf(dep)).filter((lane) => lane >= 0);
    const ending = joined.filter((lane) => lastDependent.get(lanes[lane] ?? "") === node.id);
    const own = ending.length > 0 ? Math.min(...ending) : [...lanes, null].indexOf(null);
    const [left, right] = [Math.min(own, ...joined), Math.max(own, ...joined)];
    lanes[own] = node.id;
    const cells = lanes.map((holder, lane) => {
      const line = lane >= left && lane < right ? "─" : " ";
      if (!joined.includes(lane)) return (holder ? "│" : line) + line;
      const [first, middle, last] = ending.includes(lane) ? "╰┴╯" : "├┼┤";
      return `${lane === left ? first : lane === right ? last : middle}${line}`;
    });
    for (const lane of ending) lanes[lane] = null;
    lanes[own] = lastDependent.has(node.id) ? node.id : null;
    return { node, own, line: cells.join(""), below: lanes.map((holder) => (holder ? "│ " : "  ")).join("") };
  });

  const width = 2 * Math.min(lanes.length, maxLanes);
  const fit = (line: string) =>
    line.slice(width).trim() ? `${line.slice(0, width - 1)}…` : line.slice(0, width).padEnd(width);
  return rows.map(({ node, own, line, below }) => {
    const column = Math.min(2 * own, width - 2);
    return {
      node,
      before: fit(line).slice(0, column),
      after: fit(line).slice(column + 1),
      below: fit(below),
    };
  });
}
