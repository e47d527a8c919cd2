import type { ErrorData } from "../model/errors.ts";
import { approvalTransactions } from "./approvals.ts";
import { bodies, type Tx } from "./tx.ts";

export interface Journal<State = unknown> {
  id: string;
  saga: string;
  /** The actor that runs it, and resumes it. */
  owner: string;
  threadId: string | null;
  approvalId: string | null;
  /** The step that has begun, and may or may not have had its effect. */
  step: string;
  /** Set while the saga is being undone. */
  failure: ErrorData | null;
  state: State;
}

export const journalSchema = `
CREATE TABLE journals (id TEXT PRIMARY KEY, body TEXT NOT NULL) STRICT;`;

export const journalTransactions = {
  /** The sagas that have not ended. */
  journals: (tx: Tx) => bodies<Journal>(tx, "SELECT body FROM journals ORDER BY rowid"),

  openJournal(tx: Tx, journal: Journal): void {
    if (journal.approvalId) approvalTransactions.claimApproval(tx, journal.approvalId);
    tx.sql("INSERT INTO journals VALUES (?, ?)").run(journal.id, JSON.stringify(journal));
  },

  saveJournal(tx: Tx, journal: Journal): void {
    tx.sql("UPDATE journals SET body = ? WHERE id = ?").run(JSON.stringify(journal), journal.id);
  },

  closeJournal(tx: Tx, { id, approvalId }: Pick<Journal, "id" | "approvalId">): void {
    if (approvalId) approvalTransactions.endApproval(tx, approvalId);
    tx.sql("DELETE FROM journals WHERE id = ?").run(id);
  },
};
