import { closeSync, fstatSync, openSync, readFileSync, readSync } from "node:fs";

export type Fields = Record<string, unknown>;

/** What a harness writes may be missing, half-written or of another version: all of that reads as empty. */
export function fields(value: unknown): Fields {
  return typeof value === "object" && value !== null ? (value as Fields) : {};
}

export function text(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function parseFields(json: string): Fields {
  try {
    return fields(JSON.parse(json));
  } catch {
    return {};
  }
}

export function readFields(file: string): Fields {
  try {
    return parseFields(readFileSync(file, "utf8"));
  } catch {
    return {};
  }
}

/** The lines in the last `bytes` of a file. The first may be cut. */
export function lastLines(file: string | null, bytes = 2 << 20): string[] {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file ?? "", "r");
    const { size } = fstatSync(descriptor);
    const buffer = Buffer.alloc(Math.min(size, bytes));
    return buffer
      .toString("utf8", 0, readSync(descriptor, buffer, 0, buffer.length, size - buffer.length))
      .split("\n");
  } catch {
    return [];
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Whether a recent row of a JSONL transcript, of one of these types, holds this text. */
export function hasRow(
  file: string | null,
  types: readonly string[],
  wanted: string,
  sinceMs: number,
): boolean {
  const encoded = JSON.stringify(wanted).slice(1, -1);
  return lastLines(file).some(
    (line) =>
      line.includes(encoded) &&
      types.some((type) => line.includes(`"type":"${type}"`)) &&
      Date.parse(String(parseFields(line).timestamp)) >= sinceMs,
  );
}
