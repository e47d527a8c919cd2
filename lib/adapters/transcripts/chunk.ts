import { createHash } from "node:crypto";
import { closeSync, constants, fstatSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Chunk, Source } from "../../model/transcript/entry.ts";
import { parseFields, text } from "../harnesses/json.ts";
import type { TranscriptFormat } from "./format.ts";

// A chunk is one transaction, and every request waits behind it for the store.
const CHUNK_TEXT_LENGTH = 64 << 10;
const CHUNK_MESSAGES = 200;
const CHUNK_BYTES = 8 << 20;
const BLOCK_BYTES = 256 << 10;
/** Well above a line that holds a pasted picture or PDF. */
export const MAX_LINE_BYTES = 64 << 20;
const FINGERPRINT_BYTES = 1024;
const NEWLINE = 10;

const digest = (content: string | Buffer) => createHash("sha1").update(content).digest("base64url");

function bytesAt(file: number, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  return buffer.subarray(0, readSync(file, buffer, 0, length, position));
}

function fingerprintAt(file: number, offset: number): string {
  const length = Math.min(offset, FINGERPRINT_BYTES);
  return digest(bytesAt(file, offset - length, length));
}

/** The whole lines from `offset` on, each with the offset after it. A line that is too long comes as null. */
function* linesFrom(file: number, offset: number): Generator<{ line: string | null; end: number }> {
  let held: Buffer[] = [];
  let start = offset;
  for (let position = offset; ; ) {
    const block = bytesAt(file, position, BLOCK_BYTES);
    if (block.length === 0) return;
    let from = 0;
    for (let at = block.indexOf(NEWLINE); at >= 0; at = block.indexOf(NEWLINE, from)) {
      const end = position + at + 1;
      const line =
        end - start > MAX_LINE_BYTES ? null : Buffer.concat([...held, block.subarray(from, at)]).toString();
      yield { line, end };
      held = [];
      start = end;
      from = at + 1;
    }
    position += block.length;
    if (position - start <= MAX_LINE_BYTES) held.push(block.subarray(from));
  }
}

/** Adds what the line holds to the chunk. False if it means nothing to kiki. */
function takeIn(line: string, format: TranscriptFormat, chunk: Chunk): boolean {
  const record = parseFields(line);
  const reading = format.read(record);
  if (!reading) return false;
  Object.assign(chunk.usage, reading.usage);
  const time = new Date(text(record.timestamp) ?? "").toJSON();
  reading.said.forEach((said, i) => {
    if (said.text.trim())
      chunk.messages.push({ ...said, at: time, key: `${reading.id ?? digest(line)} ${i}` });
  });
  return true;
}

function readOpen(file: number, source: Source, format: TranscriptFormat): Chunk {
  const { ino, mtimeMs } = fstatSync(file, { bigint: true });
  const inode = String(ino);
  // What is read a second time has the same keys, so starting over doubles nothing.
  const goesOn = inode === source.inode && fingerprintAt(file, source.offset) === source.fingerprint;
  const next = { ...source, inode, modifiedMs: Number(mtimeMs), ...(!goesOn && { offset: 0, skipped: 0 }) };
  const chunk: Chunk = { messages: [], usage: {}, next, more: false };
  const start = next.offset;
  let textLength = 0;
  for (const { line, end } of linesFrom(file, start)) {
    const before = chunk.messages.length;
    const content = line?.trim();
    if (content !== "" && !(content && takeIn(content, format, chunk))) {
      next.skipped++;
      // A harness that died in mid-line goes on, when resumed, on that same line.
      const resumed = content?.lastIndexOf(format.opening) ?? 0;
      if (content && resumed > 0) takeIn(content.slice(resumed), format, chunk);
    }
    next.offset = end;
    for (const message of chunk.messages.slice(before)) textLength += message.text.length;
    chunk.more =
      textLength > CHUNK_TEXT_LENGTH || chunk.messages.length >= CHUNK_MESSAGES || end - start > CHUNK_BYTES;
    if (chunk.more) break;
  }
  next.fingerprint = fingerprintAt(file, next.offset);
  return chunk;
}

function readFile(path: string, source: Source, format: TranscriptFormat): Chunk {
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    return readOpen(file, source, format);
  } finally {
    closeSync(file);
  }
}

const inodeOf = (path: string) => statSync(path, { bigint: true, throwIfNoEntry: false })?.ino.toString();

/** Where the file that was being read has been rotated to, such as `x.jsonl.1`. */
function rotatedPath({ path, inode }: Source): string | undefined {
  if (!inode || inodeOf(path) === inode || !inodeOf(dirname(path))) return undefined;
  return readdirSync(dirname(path))
    .filter((name) => name.startsWith(basename(path, ".jsonl")))
    .map((name) => join(dirname(path), name))
    .find((sibling) => inodeOf(sibling) === inode);
}

/** The next stretch of a harness's record. Null while there is no file. */
export function readChunk(source: Source, format: TranscriptFormat): Chunk | null {
  const rotated = rotatedPath(source);
  const rest = rotated ? readFile(rotated, source, format) : null;
  if (rest && rest.next.offset !== source.offset) return { ...rest, more: true };
  return inodeOf(source.path) ? readFile(source.path, source, format) : null;
}
