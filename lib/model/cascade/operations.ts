export interface Operation {
  id: string;
  parents: string[];
  description: string;
  snapshot: boolean;
  at: string;
  /** Set on kiki's own. */
  purpose: string | null;
}

function reachable(operations: Map<string, Operation>, from: string): Set<string> {
  const found = new Set([from]);
  for (const id of found) for (const parent of operations.get(id)?.parents ?? []) found.add(parent);
  return found;
}

/** What lies after the frontier, parents first; null if `newest` does not reach far enough back to tell. */
export function missedOperations(newest: Operation[], frontier: string): Operation[] | null {
  const byId = new Map(newest.map((operation) => [operation.id, operation]));
  const seen = reachable(byId, frontier);
  const missed = newest.filter(({ id }) => !seen.has(id));
  const complete = missed.every(({ parents }) => parents.every((id) => byId.has(id) || seen.has(id)));
  return complete ? missed.reverse() : null;
}

/** It put back an earlier view, so a head may have lost what was recorded in it. */
export function turnsBack({ description }: Operation): boolean {
  return /^(undo|redo|restore to operation|revert operation)/.test(description);
}

/** After only such operations, each commit still holds all that its predecessor did. */
export function isPlain(operation: Operation): boolean {
  return operation.parents.length === 1 && !turnsBack(operation);
}

/** Whether concurrent operations were merged, one of which nobody chose: a snapshot, or one of kiki's. */
export function mergedByAccident(missed: Operation[], newest: Operation[]): boolean {
  const byId = new Map(newest.map((operation) => [operation.id, operation]));
  return missed.some(({ parents }) => {
    if (parents.length < 2) return false;
    const sides = parents.map((parent) => reachable(byId, parent));
    const concurrent = newest.filter(
      ({ id }) => sides.some((side) => side.has(id)) && !sides.every((side) => side.has(id)),
    );
    return concurrent.some(({ snapshot, purpose }) => snapshot || purpose !== null);
  });
}
