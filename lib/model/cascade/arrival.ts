import type { Arrival } from "../../store/intents.ts";
import type { Thread } from "../thread.ts";
import type { Update } from "./classify.ts";
import type { Follows } from "./edge.ts";
import { quote } from "./note.ts";

/** A follower of a thread with no work of its own sits beside it, not on it, so no rebase carries it along. */
function strandedBy(thread: Thread, update: Update, threads: Thread[]): Arrival["stranded"] {
  return threads.flatMap(({ id, follows, move }) => {
    if (
      move ||
      follows?.parentId !== thread.id ||
      follows.state !== "live" ||
      update.own.includes(follows.base.change)
    )
      return [];
    const why = `The parent thread ${quote(thread.name)} moved`;
    return {
      id,
      move: { onto: update.to.commit, leaving: [follows.base.change], why, followsAfter: follows },
    };
  });
}

/** How thread records change once an update has run to its end. */
export function arrivalOf(thread: Thread, update: Update, threads: Thread[]): Arrival | null {
  const { follows, move } = thread;
  const before = { follows, move };
  const based = (edge: Follows | null) =>
    edge?.state === "live" || (edge && !move) ? { ...edge, base: update.to } : edge;
  if (move)
    return {
      before,
      after: { follows: based(move.followsAfter), move: null },
      stranded: strandedBy(thread, update, threads),
    };
  // An update with no commits of its own is about the workspace alone, not about the edge.
  return update.own.length > 0
    ? { before, after: { follows: based(follows), move: null }, stranded: [] }
    : null;
}
