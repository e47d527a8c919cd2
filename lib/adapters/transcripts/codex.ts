import { fromHook, fromPrompt, fromToolCall, type Said } from "../../model/transcript/voice.ts";
import { type Fields, fields, parseFields, text } from "../harnesses/json.ts";
import { contextUse, count, NOTHING, type Reading, type TranscriptFormat, texts } from "./format.ts";

/** Records in which nobody says anything. */
const BOOKKEEPING = ["session_meta", "world_state", "token_usage_record", "compacted"];
const ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };

function hookPrompt(content: string): Said[] {
  if (!content.startsWith("<hook_prompt")) return [];
  const escaped = content.slice(content.indexOf(">") + 1, content.lastIndexOf("</hook_prompt>"));
  return fromHook(escaped.replace(/&(\w+);/g, (entity, name: string) => ENTITIES[name] ?? entity));
}

/** What goes to and from the model. Its `user` messages are mostly Codex's own, so prompts come from events. */
function item(payload: Fields): Said[] {
  const contents = texts(payload.content);
  if (payload.role === "assistant") return contents.map((each) => ({ speaker: "agent", text: each }));
  if (payload.role === "developer") return contents.flatMap(fromHook);
  if (payload.role === "user") return contents.flatMap(hookPrompt);
  const type = text(payload.type) ?? "";
  if (!type.endsWith("_call")) return [];
  const input = {
    command: payload.input,
    ...fields(payload.action),
    ...parseFields(text(payload.arguments) ?? ""),
  };
  return [fromToolCall(text(payload.name) ?? type.slice(0, -"_call".length), input)];
}

function event(payload: Fields): Reading {
  if (payload.type === "token_count") {
    const info = fields(payload.info);
    const usage = contextUse(
      count(fields(info.last_token_usage).total_tokens),
      count(info.model_context_window),
    );
    return { said: [], usage };
  }
  // A conversation records its prompts in one of these two ways, by its history mode.
  if (payload.type === "user_message") return { said: texts(payload.message).flatMap(fromPrompt) };
  const done = fields(payload.item);
  if (payload.type !== "item_completed" || done.type !== "UserMessage") return NOTHING;
  return { id: text(done.id), said: texts(done.content).flatMap(fromPrompt) };
}

export const codexTranscript: TranscriptFormat = {
  opening: '{"timestamp":',
  read(record) {
    const payload = fields(record.payload);
    if (record.type === "response_item") return { said: item(payload) };
    if (record.type === "event_msg") return event(payload);
    if (record.type === "turn_context") {
      const model = text(payload.model);
      return model ? { said: [], usage: { model } } : NOTHING;
    }
    return BOOKKEEPING.includes(text(record.type) ?? "") ? NOTHING : null;
  },
};
