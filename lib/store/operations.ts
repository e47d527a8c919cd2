import { body, type Tx } from "./tx.ts";

/** How far the watcher has read jj's op log. */
export interface Frontier {
  operation: string;
  at: string;
  /** Concurrent operations, one of them a snapshot or kiki's, were merged; the twins that they left are accidents. */
  raced: boolean;
}

export const operationSchema = `
CREATE TABLE op_frontier (only INTEGER PRIMARY KEY CHECK (only = 1), body TEXT NOT NULL) STRICT;
CREATE TABLE op_attribution (op_id TEXT PRIMARY KEY, purpose TEXT NOT NULL) STRICT, WITHOUT ROWID;`;

export const operationTransactions = {
  frontier: (tx: Tx) => body<Frontier>(tx, "SELECT body FROM op_frontier"),

  advanceFrontier(tx: Tx, frontier: Frontier, ownOperations: { id: string; purpose: string }[]): void {
    tx.sql("REPLACE INTO op_frontier VALUES (1, ?)").run(JSON.stringify(frontier));
    for (const { id, purpose } of ownOperations)
      tx.sql("REPLACE INTO op_attribution VALUES (?, ?)").run(id, purpose);
  },
};
