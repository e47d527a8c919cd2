import type { Message } from "./entry.ts";

export type Said = Pick<Message, "speaker" | "text">;

/** In what kiki tells an agent, the line before a message of the person's. */
export const SENT_BY_USER = "Message from the user, sent with `kk send`:";

const KIKI_OPENING = /^(\[kiki|kiki:|kiki note|Cascade reconciliation produced conflicts in )/im;
const WAKE = "kiki has a message for this thread";

/** What a hook told the agent. The user's own hooks speak the same way, and are left out. */
export function fromHook(text: string): Said[] {
  const [own = "", ...sent] = text.split(`${SENT_BY_USER}\n`);
  return [
    ...(KIKI_OPENING.test(own) ? [{ speaker: "kiki", text: own.trim() } as const] : []),
    ...sent.map((message) => ({ speaker: "human", text: message.trim() }) as const),
  ];
}

/** A prompt is the person's, unless kiki woke the agent or restarted it with a note. */
export function fromPrompt(text: string): Said[] {
  if (text.trim() === `${WAKE}.`) return [];
  const byKiki =
    text.startsWith(SENT_BY_USER) || /^(\[kiki|Cascade reconciliation produced conflicts in )/.test(text);
  return byKiki ? fromHook(text) : [{ speaker: "human", text }];
}

const TOOL_LINE_LENGTH = 200;
const TELLING_ARGUMENTS = ["command", "cmd", "file_path", "pattern", "path", "url", "query", "description"];

/** A tool call in one line: its name, and the argument that says most. */
export function fromToolCall(name: string, input: Record<string, unknown>): Said {
  const telling = TELLING_ARGUMENTS.map((key) => input[key]).find((value) => typeof value === "string") ?? "";
  return {
    speaker: "tool",
    text: `${name} ${telling.slice(0, TOOL_LINE_LENGTH)}`.replace(/\s+/g, " ").trim(),
  };
}
