import { type AgentRecord, type Message, NO_AGENT } from "../model/agent/record.ts";
import { bodies, body, type Tx } from "./tx.ts";

export const agentSchema = `
CREATE TABLE agents (thread_id TEXT PRIMARY KEY REFERENCES threads ON DELETE CASCADE, body TEXT NOT NULL) STRICT;
-- A message that has arrived keeps only its id, so that sending it again does nothing.
CREATE TABLE agent_messages (
  thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE, id TEXT NOT NULL, body TEXT,
  PRIMARY KEY (thread_id, id)
) STRICT;`;

const agentRecord = (tx: Tx, threadId: string): AgentRecord => ({
  ...NO_AGENT,
  ...body<AgentRecord>(tx, "SELECT body FROM agents WHERE thread_id = ?", threadId),
});

export const agentTransactions = {
  agentRecord,

  patchAgent(tx: Tx, threadId: string, patch: Partial<AgentRecord>): AgentRecord {
    const patched = { ...agentRecord(tx, threadId), ...patch };
    tx.sql("INSERT OR REPLACE INTO agents VALUES (?, ?)").run(threadId, JSON.stringify(patched));
    return patched;
  },

  /** Oldest first. */
  queuedMessages: (tx: Tx, threadId: string) =>
    bodies<Message>(
      tx,
      "SELECT body FROM agent_messages WHERE thread_id = ? AND body NOTNULL ORDER BY rowid",
      threadId,
    ),

  queueMessage(tx: Tx, threadId: string, message: Message): void {
    tx.sql("INSERT OR IGNORE INTO agent_messages VALUES (?, ?, ?)").run(
      threadId,
      message.id,
      JSON.stringify(message),
    );
  },

  closeMessages(tx: Tx, threadId: string, ids: string[]): void {
    for (const id of ids)
      tx.sql("UPDATE agent_messages SET body = NULL WHERE thread_id = ? AND id = ?").run(threadId, id);
  },
};
