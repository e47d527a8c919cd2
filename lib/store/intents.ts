import { backlogOf, type Intent, isOwed, type Obstacle } from "../model/cascade/intent.ts";
import { joinReports, noteOf } from "../model/cascade/note.ts";
import type { Thread } from "../model/thread.ts";
import { threadTransactions } from "./threads.ts";
import { bodies, body, type Tx } from "./tx.ts";

export const intentSchema = `
CREATE TABLE sync_intents (
  id TEXT PRIMARY KEY, thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
  state TEXT NOT NULL, is_open INTEGER NOT NULL, body TEXT NOT NULL
) STRICT;
CREATE INDEX sync_intents_by_thread ON sync_intents (thread_id, is_open);
CREATE INDEX sync_intents_open ON sync_intents (is_open) WHERE is_open = 1;`;

const intent = (tx: Tx, id: string) => body<Intent>(tx, "SELECT body FROM sync_intents WHERE id = ?", id);

/** Oldest first; every thread's if none is named. */
function openIntents(tx: Tx, threadId?: string): Intent[] {
  return threadId
    ? bodies(tx, "SELECT body FROM sync_intents WHERE thread_id = ? AND is_open = 1 ORDER BY rowid", threadId)
    : bodies(tx, "SELECT body FROM sync_intents WHERE is_open = 1 ORDER BY rowid");
}

function saveIntent(tx: Tx, saved: Intent): void {
  const isOpen = saved.conflicted || (saved.state !== "Acknowledged" && saved.state !== "Superseded");
  tx.sql(
    `INSERT INTO sync_intents VALUES (?, ?, ?, ?, ?)
     ON CONFLICT DO UPDATE SET state = excluded.state, is_open = excluded.is_open, body = excluded.body`,
  ).run(saved.id, saved.threadId, saved.state, Number(isOpen), JSON.stringify(saved));
  tx.emit("intents.changed", { repoId: tx.repoId, threadId: saved.threadId });
}

function unmovedIntent(tx: Tx, threadId: string): Intent | null {
  const { movable, stopped } = backlogOf(openIntents(tx, threadId));
  return movable ?? stopped;
}

/** What an update that has run to its end changes in thread records. */
export interface Arrival {
  /** The move and edge that it worked from. If they have been changed since, they are left as they are. */
  before: Pick<Thread, "follows" | "move">;
  after: Pick<Thread, "follows" | "move">;
  /** Followers that the move left behind, and must now make their own. */
  stranded: Pick<Thread, "id" | "move">[];
}

export const intentTransactions = {
  openIntents,
  saveIntent,

  /** The classifier's writes. One is dropped if the thread's controller has got there first. */
  observeIntents(tx: Tx, observations: { seen: Intent | null; next: Intent }[]): void {
    for (const { seen, next } of observations) {
      const unchanged = JSON.stringify(unmovedIntent(tx, next.threadId)) === JSON.stringify(seen);
      if (unchanged && threadTransactions.findThread(tx, next.threadId)) saveIntent(tx, next);
    }
  },

  resolveConflicts(tx: Tx, ids: string[]): void {
    for (const found of ids.map((id) => intent(tx, id)))
      if (found) saveIntent(tx, { ...found, conflicted: false });
  },

  /** Files have moved. Notes that nobody has yet been given are folded into this one. */
  materializeIntent(tx: Tx, moved: Intent, arrival: Arrival | null): Intent {
    const thread = threadTransactions.thread(tx, moved.threadId);
    let { report } = moved;
    for (const earlier of openIntents(tx, thread.id).reverse()) {
      if (earlier.id === moved.id || earlier.kind === "EditsDisplaced") continue;
      const untold = earlier.state === "Materialized";
      if (untold) report = joinReports(earlier.report, report);
      if (untold || earlier.conflicted)
        saveIntent(tx, { ...earlier, conflicted: false, ...(untold && { state: "Superseded" }) });
    }
    const conflicted = report.conflicts.length > 0;
    const saved: Intent = {
      ...moved,
      state: "Materialized",
      stale: false,
      report,
      conflicted,
      note: noteOf(thread.name, report),
    };
    saveIntent(tx, saved);

    const { follows, move } = thread;
    if (arrival && JSON.stringify({ follows, move }) === JSON.stringify(arrival.before)) {
      threadTransactions.patchThread(tx, thread.id, arrival.after);
      for (const { id, move } of arrival.stranded) threadTransactions.patchThread(tx, id, { move });
    }
    tx.emit("cascade.materialized", {
      repoId: tx.repoId,
      threadId: thread.id,
      to: saved.to,
      conflicted,
    });
    return saved;
  },

  /** For intents whose files have moved; any other is passed over. */
  advanceIntents(tx: Tx, ids: string[], state: "Materialized" | "Delivered" | "Acknowledged"): void {
    for (const found of ids.map((id) => intent(tx, id))) {
      if (found && isOwed(found) && found.state !== state) saveIntent(tx, { ...found, state });
    }
  },

  stopIntent(tx: Tx, threadId: string, obstacle: Obstacle): void {
    const unmoved = unmovedIntent(tx, threadId);
    if (unmoved) saveIntent(tx, { ...unmoved, state: "RecoveryRequired", obstacle });
  },

  /** Lets an intent that stopped on an obstacle be tried again. */
  retryIntent(tx: Tx, threadId: string): void {
    const stopped = unmovedIntent(tx, threadId);
    if (stopped?.state === "RecoveryRequired")
      saveIntent(tx, { ...stopped, state: "Detected", obstacle: null });
  },
};
