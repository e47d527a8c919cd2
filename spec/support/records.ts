import { randomUUID } from "node:crypto";

/** One line of a Claude Code transcript, for tests that need more of them than a model could say. */
export function claudeLine(type: "user" | "assistant", content: unknown, more: object = {}): string {
  const message =
    type === "user"
      ? { role: type, content }
      : {
          role: type,
          model: "claude-opus-4-7",
          content: [{ type: "text", text: content }],
          usage: { input_tokens: 410_000 },
        };
  return `${JSON.stringify({ parentUuid: null, type, message, uuid: randomUUID(), timestamp: new Date(), ...more })}\n`;
}
