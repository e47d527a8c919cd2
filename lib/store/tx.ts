import type { Statement } from "better-sqlite3";
import type { Thread } from "../model/thread.ts";
import type { Emit } from "../services/events.ts";

/** What a named transaction works with. It runs whole or not at all. */
export interface Tx {
  /** Empty in the user's database. */
  repoId: string;
  /** A prepared statement, cached by its text. */
  sql<Row = unknown>(text: string): Statement<unknown[], Row>;
  /** Sent once the transaction has committed, and before its caller is answered. */
  emit: Emit;
  /** Notes a thread's new record, or null for its deletion, for the actors' copies. */
  wrote(threadId: string, thread: Thread | null): void;
}

/** The JSON in the `body` column of each row that the query selects. */
export function bodies<Body>(tx: Tx, query: string, ...parameters: unknown[]): Body[] {
  return tx
    .sql<{ body: string }>(query)
    .all(...parameters)
    .map(({ body }) => JSON.parse(body) as Body);
}

export function body<Body>(tx: Tx, query: string, ...parameters: unknown[]): Body | null {
  return bodies<Body>(tx, query, ...parameters)[0] ?? null;
}
