import type { AuditRow } from "./audit.ts";
import type { Tx } from "./tx.ts";

export type AuditEntry = AuditRow;

export interface AuditFilter {
  since?: string | undefined;
  /** A whole name, or its part before the dot. */
  method?: string | undefined;
  outcome?: string | undefined;
  threadId?: string | undefined;
  limit: number;
}

export const adminSchema = "CREATE TABLE kept_repos (root TEXT PRIMARY KEY, id TEXT NOT NULL) STRICT;";

export const adminTransactions = {
  /** The newest rows that match, oldest first. */
  auditRows(tx: Tx, { since, method, outcome, threadId, limit }: AuditFilter): AuditEntry[] {
    const newestFirst = tx.sql<AuditEntry>(
      `SELECT at, request_id AS requestId, method, caller, thread_id AS threadId, approval_id AS approvalId,
              summary, outcome
       FROM audit
       WHERE at >= @since
         AND (@method IS NULL OR instr(method || '.', @method || '.') = 1)
         AND (@outcome IS NULL OR outcome = @outcome)
         AND (@threadId IS NULL OR thread_id = @threadId OR caller = 'agent:' || @threadId)
       ORDER BY rowid DESC LIMIT @limit`,
    );
    const bound = {
      since: since ?? "",
      method: method ?? null,
      outcome: outcome ?? null,
      threadId: threadId ?? null,
    };
    return newestFirst.all({ ...bound, limit }).reverse();
  },

  /** Lets a later `kk init` at this root find the state that was kept. Null forgets it. */
  setKeptRepo(tx: Tx, root: string, id: string | null): void {
    if (id) tx.sql("REPLACE INTO kept_repos VALUES (?, ?)").run(root, id);
    else tx.sql("DELETE FROM kept_repos WHERE root = ?").run(root);
  },

  keptRepoId: (tx: Tx, root: string) =>
    tx.sql<{ id: string }>("SELECT id FROM kept_repos WHERE root = ?").get(root)?.id ?? null,
};
