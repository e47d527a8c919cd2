import { KikiError } from "../model/errors.ts";
import type { StatusShare } from "../model/status.ts";
import type { Thread } from "../model/thread.ts";
import { bodies, body, type Tx } from "./tx.ts";

export const threadSchema = `
CREATE TABLE threads (id TEXT PRIMARY KEY, body TEXT NOT NULL) STRICT;
CREATE TABLE thread_status (
  thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE, part TEXT NOT NULL, body TEXT NOT NULL,
  PRIMARY KEY (thread_id, part)
) STRICT;`;

const findThread = (tx: Tx, id: string) => body<Thread>(tx, "SELECT body FROM threads WHERE id = ?", id);

function thread(tx: Tx, id: string): Thread {
  const found = findThread(tx, id);
  if (!found) throw new KikiError("failed", "that thread no longer exists", "run `kk ls --all`");
  return found;
}

function announce(tx: Tx, threadId: string): void {
  tx.wrote(threadId, findThread(tx, threadId));
  tx.emit("thread.changed", { repoId: tx.repoId, threadId });
}

export const threadTransactions = {
  findThread,
  thread,
  /** Open and closed, oldest first. */
  threads: (tx: Tx) => bodies<Thread>(tx, "SELECT body FROM threads ORDER BY rowid"),

  insertThread(tx: Tx, added: Thread): void {
    tx.sql("INSERT INTO threads VALUES (?, ?)").run(added.id, JSON.stringify(added));
    announce(tx, added.id);
  },

  patchThread(tx: Tx, id: string, patch: Partial<Thread>): Thread {
    const patched = { ...thread(tx, id), ...patch };
    tx.sql("UPDATE threads SET body = ? WHERE id = ?").run(JSON.stringify(patched), id);
    announce(tx, id);
    return patched;
  },

  /** Rows that reference the thread with ON DELETE CASCADE go with it. */
  deleteThread(tx: Tx, id: string): void {
    tx.sql("DELETE FROM threads WHERE id = ?").run(id);
    announce(tx, id);
  },

  /** Replaces one part's share of the thread's summary. */
  setStatus(tx: Tx, threadId: string, part: string, share: StatusShare): void {
    const { changes } = tx
      .sql(
        `INSERT INTO thread_status SELECT id, ?, ? FROM threads WHERE id = ?
         ON CONFLICT DO UPDATE SET body = excluded.body WHERE body != excluded.body`,
      )
      .run(part, JSON.stringify(share), threadId);
    if (changes) tx.emit("status.changed", { repoId: tx.repoId, threadId });
  },

  statusShares(tx: Tx): Record<string, StatusShare[]> {
    const shares: Record<string, StatusShare[]> = {};
    for (const row of tx
      .sql<{ id: string; body: string }>("SELECT thread_id AS id, body FROM thread_status")
      .all()) {
      shares[row.id] = [...(shares[row.id] ?? []), JSON.parse(row.body)];
    }
    return shares;
  },
};
