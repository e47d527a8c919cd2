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
