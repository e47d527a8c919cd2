import { type HookKind, type HookOutput, MAIN } from "../../model/hook-events.ts";
import type { HookDialect } from "../../ports/harness.ts";
import { fields, parseFields, text } from "./json.ts";

/** Longer than a hook ever waits by itself, so that the harness never has to give up on one. */
export const HOOK_TIMEOUT_SECONDS = 120;

const printed = (json: object): HookOutput => ({ stdout: JSON.stringify(json), stderr: "", code: 0 });

export const contextAnswer = (hookEventName: string, additionalContext: string) => ({
  hookSpecificOutput: { hookEventName, additionalContext },
});

interface DialectOptions {
  kinds: Record<string, HookKind>;
  answerLimit: number;
  /** The payload's field that changes with each turn. */
  turnField: string;
  /** The answer that makes an agent go on with this text when it was about to end its turn. */
  goOn(text: string): object;
}

/** Claude Code's hook protocol, which Codex speaks too. */
export function hookDialect({ kinds, answerLimit, turnField, goOn }: DialectOptions): HookDialect {
  const nameOf = (kind: HookKind) => Object.keys(kinds).find((name) => kinds[name] === kind) ?? "";
  return {
    answerLimit,

    parse(name, json) {
      const kind = Object.hasOwn(kinds, name) ? kinds[name] : undefined;
      if (!kind) return undefined;
      const payload = parseFields(json);
      const id = text(payload.session_id);
      const subagent = text(payload.agent_id);
      return {
        kind,
        agent: subagent ? `sub:${subagent}` : MAIN,
        conversation: id ? { id, transcript: text(payload.transcript_path) ?? null } : undefined,
        turnId: text(payload[turnField]),
        command: kind === "call" ? text(fields(payload.tool_input).command) : undefined,
        detail: (
          text(payload.tool_name) ??
          text(payload.last_assistant_message) ??
          text(payload.error)
        )?.slice(0, 200),
      };
    },

    format(kind, answer) {
      // An explicit "allow" would skip the user's permission prompts.
      if (answer.kind === "pass") return { stdout: "", stderr: "", code: 0 };
      if (kind === "wake") return { stdout: "", stderr: answer.text, code: 2 };
      if (answer.kind === "tell") {
        return printed(kind === "turn-end" ? goOn(answer.text) : contextAnswer(nameOf(kind), answer.text));
      }
      if (kind !== "call") return printed({ decision: "block", reason: answer.text });
      return printed({
        hookSpecificOutput: {
          hookEventName: nameOf(kind),
          permissionDecision: "deny",
          permissionDecisionReason: answer.text,
        },
      });
    },
  };
}
