/** Who said it. `tool` is a one-line account of a tool call of the agent's. */
export type Speaker = "human" | "agent" | "tool" | "kiki";

export interface Message {
  speaker: Speaker;
  text: string;
  /** ISO 8601. */
  at: string | null;
}

export interface TranscriptEntry extends Message {
  /** Rises in the order in which a thread's entries were said. */
  id: number;
  /** The change that was `@` at the time, or null if that is not known. */
  changeId: string | null;
}

/** What a harness's record says of the agent. */
export interface Usage {
  model?: string;
  contextPercent?: number;
}

/** One of the harness's files, and how far it has been read. */
export interface Source {
  path: string;
  offset: number;
  /** Tells a file that was replaced from one that grew. */
  inode: string;
  modifiedMs: number;
  /** A hash of the bytes just before `offset`, which tells a file that was rewritten in place. */
  fingerprint: string;
  /** Lines that were malformed, too long, or of an unknown kind. */
  skipped: number;
}

/** `key` is the same whenever the same record is read, from whichever file. */
export type KeyedMessage = Message & { key: string };

export interface Chunk {
  messages: KeyedMessage[];
  usage: Usage;
  next: Source;
  /** There may be more to read. */
  more: boolean;
}

export interface Selection {
  /** Entries with ids strictly between these. */
  after?: number | undefined;
  before?: number | undefined;
  /** Change ids, or their starts. */
  changes?: string[] | undefined;
  search?: string | undefined;
  withoutKiki?: boolean | undefined;
}
