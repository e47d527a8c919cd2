import type { Usage } from "../../model/transcript/entry.ts";
import type { Said } from "../../model/transcript/voice.ts";
import { type Fields, fields } from "../harnesses/json.ts";

export interface Reading {
  said: Said[];
  usage?: Usage;
  /** The harness's own id for the record, which it keeps when it copies a conversation. */
  id?: string | undefined;
}

/** How one harness writes its JSONL record. */
export interface TranscriptFormat {
  /** How a line that holds a message begins. */
  opening: string;
  /** Null for a kind of record that kiki does not know. */
  read(record: Fields): Reading | null;
}

export const NOTHING: Reading = { said: [] };

export function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** The texts of a message's content, which is a string or a list of strings or blocks. */
export function texts(content: unknown): string[] {
  const parts = Array.isArray(content) ? content : [content];
  return parts.map((part) => fields(part).text ?? part).filter((part) => typeof part === "string");
}

export function count(value: unknown): number {
  return typeof value === "number" && Number.isFinite(value) && value > 0 ? value : 0;
}

export function contextUse(tokens: number, window: number): Usage {
  return tokens && window ? { contextPercent: Math.min(100, Math.round((100 * tokens) / window)) } : {};
}
