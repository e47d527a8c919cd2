import type { WrittenDescription } from "../model/publish/descriptions.ts";
import { afterMerge, type Merge } from "../model/publish/merge.ts";
import {
  blankPublication,
  needsPolling,
  type Publication,
  publicationStatus,
} from "../model/publish/publication.ts";
import { approvalTransactions } from "./approvals.ts";
import { threadTransactions } from "./threads.ts";
import { bodies, body, type Tx } from "./tx.ts";

export const publishSchema = `
CREATE TABLE publications (
  thread_id TEXT PRIMARY KEY REFERENCES threads ON DELETE CASCADE, body TEXT NOT NULL
) STRICT;
CREATE TABLE written_descriptions (
  thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE, change_id TEXT NOT NULL, body TEXT NOT NULL,
  PRIMARY KEY (thread_id, change_id)
) STRICT;`;

const { findThread, patchThread, setStatus, threads } = threadTransactions;

const publications = (tx: Tx) => bodies<Publication>(tx, "SELECT body FROM publications ORDER BY rowid");

function publication(tx: Tx, threadId: string): Publication {
  const stored = body<Publication>(tx, "SELECT body FROM publications WHERE thread_id = ?", threadId);
  return stored ?? blankPublication(threadId);
}

/** Also brings the thread's summary up to date. A thread that was destroyed meanwhile is passed over. */
function patchPublication(tx: Tx, threadId: string, patch: Partial<Publication>): void {
  const thread = findThread(tx, threadId);
  if (!thread) return;
  const patched = { ...publication(tx, threadId), ...patch };
  tx.sql(
    `INSERT INTO publications VALUES (?, ?)
     ON CONFLICT DO UPDATE SET body = excluded.body WHERE body != excluded.body`,
  ).run(threadId, JSON.stringify(patched));
  setStatus(tx, threadId, "publish", publicationStatus(thread, patched));
}

export const publishTransactions = {
  publication,
  publications,
  patchPublication,

  /** Those that there is anything to ask the forge about. */
  polledPublications: (tx: Tx) =>
    publications(tx).filter((each) => {
      const thread = findThread(tx, each.threadId);
      return thread && needsPolling(thread, each);
    }),

  /** Brings the summary of a thread that has changed up to date, and says whether to poll for it. */
  reviewPublication(tx: Tx, threadId: string): boolean {
    const [thread, published] = [findThread(tx, threadId), publication(tx, threadId)];
    if (!thread || !published.pull) return false;
    patchPublication(tx, threadId, {});
    return needsPolling(thread, published);
  },

  /** Marks the thread merged, and sends those that follow it to the merged commit. Safe to repeat. */
  recordMerge(tx: Tx, merge: Merge): void {
    for (const [id, patch] of afterMerge(merge, threads(tx), publications(tx))) {
      patchThread(tx, id, patch);
      patchPublication(tx, id, id === merge.threadId ? { leftOver: merge.leftOver } : {});
    }
  },

  /** The edge to a merged parent has done its work. */
  endRemoteUpdate(tx: Tx, threadId: string): void {
    const thread = findThread(tx, threadId);
    if (thread?.follows?.state === "merged" && !thread.move) patchThread(tx, threadId, { follows: null });
    const { proposal } = publication(tx, threadId);
    if (proposal && "id" in proposal) approvalTransactions.endApproval(tx, proposal.id);
    patchPublication(tx, threadId, { proposal: null });
  },

  writtenDescriptions: (tx: Tx, threadId: string) =>
    bodies<WrittenDescription>(tx, "SELECT body FROM written_descriptions WHERE thread_id = ?", threadId),

  saveWrittenDescription(tx: Tx, threadId: string, written: WrittenDescription): void {
    tx.sql("REPLACE INTO written_descriptions VALUES (?, ?, ?)").run(
      threadId,
      written.changeId,
      JSON.stringify(written),
    );
  },
};
