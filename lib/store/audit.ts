import type { Tx } from "./tx.ts";

export interface AuditRow {
  at: string;
  requestId: string;
  method: string;
  /** `user`, `agent:<thread id>`, or `unknown`. */
  caller: string;
  threadId: string | null;
  approvalId: string | null;
  summary: string;
  outcome: "ok" | "error" | "refused" | "awaiting-approval";
}

export const auditSchema = `
CREATE TABLE audit (
  at TEXT NOT NULL, request_id TEXT NOT NULL, method TEXT NOT NULL, caller TEXT NOT NULL,
  thread_id TEXT, approval_id TEXT, summary TEXT NOT NULL, outcome TEXT NOT NULL
) STRICT;
CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'the audit is append-only'); END;
CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'the audit is append-only'); END;`;

export const auditTransactions = {
  appendAudit(tx: Tx, row: AuditRow): void {
    tx.sql(
      "INSERT INTO audit VALUES (@at, @requestId, @method, @caller, @threadId, @approvalId, @summary, @outcome)",
    ).run(row);
  },
};
