import type { StatusShare } from "../model/status.ts";
import type { Chunk, Selection, Source, TranscriptEntry } from "../model/transcript/entry.ts";
import { threadTransactions } from "./threads.ts";
import { bodies, body, type Tx } from "./tx.ts";

export const transcriptSchema = `
CREATE TABLE transcript_sources (
  thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE, path TEXT NOT NULL, body TEXT NOT NULL,
  PRIMARY KEY (thread_id, path)
) STRICT;
CREATE TABLE transcript (
  row INTEGER PRIMARY KEY, thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE, id INTEGER NOT NULL,
  key TEXT NOT NULL, speaker TEXT NOT NULL, at TEXT, change_id TEXT, text TEXT NOT NULL,
  UNIQUE (thread_id, id), UNIQUE (thread_id, key)
) STRICT;
CREATE VIRTUAL TABLE transcript_words USING fts5(text, content = transcript, content_rowid = row);
CREATE TRIGGER transcript_deleted AFTER DELETE ON transcript BEGIN
  INSERT INTO transcript_words (transcript_words, rowid, text) VALUES ('delete', old.row, old.text);
END;`;

// The index splits text at spaces and punctuation, so it cannot find these.
const UNINDEXED = /^[^\p{L}\p{N}]+$|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
const PAGE_TEXT_LENGTH = 1 << 20;

const findSource = (tx: Tx, threadId: string, path: string) =>
  body<Source>(tx, "SELECT body FROM transcript_sources WHERE thread_id = ? AND path = ?", threadId, path);

/** The conditions of a selection beyond its thread and its ids. Words reach the index as quoted strings. */
function conditions({ changes, search = "", withoutKiki }: Selection): [sql: string, ...values: string[]][] {
  const words = search.split(/[\s\0]+/).filter(Boolean);
  const indexed = words
    .filter((word) => !UNINDEXED.test(word))
    .map((word) => `"${word.replaceAll('"', '""')}"*`);
  const literal = words.filter((word) => UNINDEXED.test(word));
  const all: ReturnType<typeof conditions> = [];
  if (withoutKiki) all.push(["speaker != 'kiki'"]);
  if (changes)
    all.push([
      "EXISTS (SELECT 1 FROM json_each(?) WHERE instr(change_id, value) = 1)",
      JSON.stringify(changes),
    ]);
  if (literal.length > 0)
    all.push([
      "NOT EXISTS (SELECT 1 FROM json_each(?) WHERE instr(text, value) = 0)",
      JSON.stringify(literal),
    ]);
  if (indexed.length > 0) all.push(["+row IN (SELECT rowid FROM transcript_words(?))", indexed.join(" ")]);
  return all;
}

export const transcriptTransactions = {
  /** The one that the agent writes now is last. */
  transcriptSources: (tx: Tx, threadId: string) =>
    bodies<Source>(tx, "SELECT body FROM transcript_sources WHERE thread_id = ? ORDER BY rowid", threadId),

  locateTranscript(tx: Tx, threadId: string, path: string): void {
    const source = findSource(tx, threadId, path) ?? {
      path,
      offset: 0,
      inode: "",
      modifiedMs: 0,
      fingerprint: "",
      skipped: 0,
    };
    tx.sql("REPLACE INTO transcript_sources VALUES (?, ?, ?)").run(threadId, path, JSON.stringify(source));
  },

  /**
   * Adds a chunk's rows and moves the offset, unless another reader has moved it since `from`. Returns the
   * source as it then is.
   */
  appendTranscript(
    tx: Tx,
    threadId: string,
    from: Source,
    chunk: Chunk,
    changeIds: (string | null)[],
  ): Source | null {
    const stored = findSource(tx, threadId, from.path);
    if (stored?.offset !== from.offset || stored.fingerprint !== from.fingerprint) return stored;
    const moved = JSON.stringify(chunk.next);
    tx.sql("UPDATE transcript_sources SET body = ? WHERE thread_id = ? AND path = ?").run(
      moved,
      threadId,
      from.path,
    );

    const latest = "SELECT id FROM transcript WHERE thread_id = ? ORDER BY id DESC LIMIT 1";
    const lastId = tx.sql<{ id: number }>(latest).get(threadId)?.id ?? 0;
    let id = lastId;
    chunk.messages.forEach(({ key, speaker, at, text }, i) => {
      const { changes, lastInsertRowid } = tx
        .sql("INSERT INTO transcript VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING")
        .run(threadId, id + 1, key, speaker, at, changeIds[i] ?? null, text);
      if (changes === 0) return;
      // Not by a trigger: each of those would flush the index.
      tx.sql("INSERT INTO transcript_words (rowid, text) VALUES (?, ?)").run(lastInsertRowid, text);
      id++;
    });
    if (id > lastId) tx.emit("transcript.changed", { repoId: tx.repoId, threadId });

    const share = body<StatusShare>(
      tx,
      "SELECT body FROM thread_status WHERE thread_id = ? AND part = 'transcript'",
      threadId,
    );
    threadTransactions.setStatus(tx, threadId, "transcript", { ...share, ...chunk.usage });
    return chunk.next;
  },

  /** The selection's newest entries, oldest first: at most `limit`, and fewer if they are long. */
  transcriptPage(tx: Tx, threadId: string, selection: Selection, limit: number): TranscriptEntry[] {
    const { after = 0, before = Number.MAX_SAFE_INTEGER } = selection;
    const more = conditions(selection);
    const rows = tx
      .sql<TranscriptEntry>(
        `SELECT id, speaker, at, change_id AS changeId, text FROM transcript
         WHERE thread_id = ? AND id > ? AND id < ? ${more.map(([sql]) => `AND ${sql}`).join(" ")}
         ORDER BY id DESC LIMIT ?`,
      )
      .iterate(threadId, after, before, ...more.flatMap(([, ...values]) => values), limit);
    const page: TranscriptEntry[] = [];
    let length = 0;
    for (const row of rows) {
      page.push(row);
      length += row.text.length;
      if (length > PAGE_TEXT_LENGTH) break;
    }
    return page.reverse();
  },
};
