import type { Backlog, Intent } from "../cascade/intent.ts";
import type { Conversation } from "../hook-events.ts";
import type { Letter } from "./replies.ts";
import type { Standing } from "./state.ts";
import { fromUser, PAUSED_TEXT } from "./texts.ts";
import { messageLetter } from "./tracking.ts";

/** What outlives a run of the harness. */
export interface AgentRecord {
  /** Counts launches, and names the present inbox. 0 before the first. */
  run: number;
  conversation: Conversation | null;
  /** Turns whose edits have been recorded: in all, and in this run. */
  turnsEnded: number;
  turnsEndedInRun: number;
  /** The newest message for which the harness was started. It is not started twice for one. */
  startedFor: string | null;
  /** Restarts in a row, made to get a letter through. */
  restarts: number;
  undeliverable: boolean;
  /** The open conflict, and whether the agent's work stopped on it. */
  conflict: { intent: Intent; stopped: boolean } | null;
  /** What the summary shows. */
  standing: Standing;
  standingSince: string | null;
}

export const NO_AGENT: AgentRecord = {
  run: 0,
  conversation: null,
  turnsEnded: 0,
  turnsEndedInRun: 0,
  startedFor: null,
  restarts: 0,
  undeliverable: false,
  conflict: null,
  standing: { state: "idle" },
  standingSince: null,
};

export interface Message {
  id: string;
  text: string;
  from: "user" | "kiki";
  wakes: boolean;
}

export interface LetterOptions {
  paused: boolean;
  /** Marks the user's messages as theirs. A prompt needs no such mark. */
  framed: boolean;
}

export function lettersFor(
  { owed }: Backlog,
  messages: Message[],
  { paused, framed }: LetterOptions,
): Letter[] {
  const notes = owed.map(({ id, note, conflicted }) => ({
    id,
    text: conflicted && paused ? `${note}\n\n${PAUSED_TEXT}` : (note ?? ""),
    wakes: conflicted && !paused,
  }));
  const sent = messages.map(({ id, text, from, wakes }) => ({
    id: messageLetter(id),
    text: framed && from === "user" ? fromUser(text) : text,
    wakes,
  }));
  return [...notes, ...sent];
}
