import type { Usage } from "../../model/transcript/entry.ts";
import { fromHook, fromPrompt, fromToolCall, type Said } from "../../model/transcript/voice.ts";
import { type Fields, fields, text } from "../harnesses/json.ts";
import { contextUse, count, list, NOTHING, type Reading, type TranscriptFormat, texts } from "./format.ts";

/** Records in which nobody says anything. */
const BOOKKEEPING =
  /^(system|summary|progress|tag|mode|queue-operation|last-prompt|tools-used|pr-link|(api|call|file-history|agent|atis|cost|worktree)-.*|.*-(title|mode))$/;
const DENIED = /^PreToolUse:\S+ hook error: /;
const COMMAND_OUTPUT = /^(<local-command-|<bash-std|<system-reminder>|\[Request interrupted by user)/;

/** The record does not say how large the context window is. Models up to 4.6 have the small one. */
export function contextWindow(model: string): number {
  const small = /claude-(3|[a-z]+-4(-[0-6])?(?!-?\d\b))/.test(model) && !model.endsWith("[1m]");
  return small ? 200_000 : 1_000_000;
}

function inside(tag: string, content: string): string {
  const start = content.indexOf(`<${tag}>`);
  return start < 0 ? "" : content.slice(start + tag.length + 2, content.lastIndexOf(`</${tag}>`)).trim();
}

function prompt(content: string, origin: unknown): Said[] {
  // A hook that wakes the agent speaks through a notification.
  if (content.startsWith("<task-notification>")) {
    return fromHook(inside("system-reminder", content).replace(/^kiki:\s*/, ""));
  }
  if ((fields(origin).kind ?? "human") !== "human" || COMMAND_OUTPUT.test(content)) return [];
  if (content.startsWith("<bash-input>")) return fromPrompt(`! ${inside("bash-input", content)}`);
  if (!content.startsWith("<command-")) return fromPrompt(content);
  return fromPrompt(`${inside("command-name", content)} ${inside("command-args", content)}`.trim());
}

function user(record: Fields): Said[] {
  if (record.isCompactSummary) return [];
  const { content } = fields(record.message);
  if (record.isMeta)
    return texts(content).flatMap((each) =>
      each.startsWith("Stop hook feedback:") ? fromHook(each.replace(/^.*\n/, "")) : [],
    );
  const denials = list(content)
    .flatMap((block) => (fields(block).is_error ? texts(fields(block).content) : []))
    .flatMap((reason) => (DENIED.test(reason) ? fromHook(reason.replace(DENIED, "")) : []));
  return [...denials, ...texts(content).flatMap((each) => prompt(each, record.origin))];
}

function assistant(record: Fields): Reading {
  const message = fields(record.message);
  const said = list(message.content)
    .map(fields)
    .flatMap((block): Said[] => {
      if (block.type === "tool_use") return [fromToolCall(text(block.name) ?? "tool", fields(block.input))];
      return block.type === "text" ? [{ speaker: "agent", text: text(block.text) ?? "" }] : [];
    });
  return { said, usage: usageOf(message, text(record.requestedModel)) };
}

/** Each block of one reply repeats the reply's usage, so the latest stands and none is added up. */
function usageOf(message: Fields, requested: string | undefined): Usage {
  const model = text(message.model);
  // Claude Code words its own errors as replies of this model.
  if (!model || model === "<synthetic>") return {};
  const usage = fields(message.usage);
  const tokens =
    count(usage.input_tokens) +
    count(usage.cache_creation_input_tokens) +
    count(usage.cache_read_input_tokens);
  return { model, ...contextUse(tokens, contextWindow(requested ?? model)) };
}

function attached(attachment: Fields): Said[] {
  if (attachment.type === "hook_additional_context") return texts(attachment.content).flatMap(fromHook);
  if (attachment.type !== "queued_command") return [];
  return texts(attachment.prompt).flatMap((each) => prompt(each, attachment.origin));
}

export const claudeCodeTranscript: TranscriptFormat = {
  opening: '{"parentUuid":',
  read(record) {
    // A subagent's own conversation.
    if (record.isSidechain) return NOTHING;
    const id = text(record.uuid);
    if (record.type === "user") return { id, said: user(record) };
    if (record.type === "assistant") return { id, ...assistant(record) };
    if (record.type === "attachment") return { id, said: attached(fields(record.attachment)) };
    return BOOKKEEPING.test(text(record.type) ?? "") ? NOTHING : null;
  },
};
