// Version 2 of git's index file, as gitformat-index(5) has it.
import type { Encoded } from "./protobuf.ts";

export interface IndexEntry {
  path: Encoded;
  mode: number;
  /** Of the file as git wrote it; zero before that. */
  modifiedMs: number;
  bytes: number;
}

const HEADER = { version: 4, count: 8, length: 12 };
const ENTRY = { seconds: 8, nanoseconds: 12, mode: 24, bytes: 36, path: 62 };
/** The extension that caches trees opens with the root: an empty path, two counts, and its id. */
const ROOT_TREE = /^TREE.{4}\0\d+ \d+\n(.{20})/s;

/** `tree` is the id of the tree that the entries make up, if the index knows it. */
export function parseIndex(index: Buffer): { entries: IndexEntry[]; tree: Encoded | undefined } {
  const numbers = new DataView(index.buffer, index.byteOffset, index.length);
  if (numbers.getUint32(HEADER.version) !== 2) throw new RangeError("not an index of version 2");
  const text = index.toString("latin1");
  const entries: IndexEntry[] = [];
  let at = HEADER.length;
  for (let left = numbers.getUint32(HEADER.count); left > 0; left--) {
    const end = text.indexOf("\0", at + ENTRY.path);
    entries.push({
      path: text.slice(at + ENTRY.path, end),
      mode: numbers.getUint32(at + ENTRY.mode),
      modifiedMs:
        numbers.getUint32(at + ENTRY.seconds) * 1000 +
        Math.floor(numbers.getUint32(at + ENTRY.nanoseconds) / 1e6),
      bytes: numbers.getUint32(at + ENTRY.bytes),
    });
    // One to eight NULs pad an entry to a multiple of eight bytes.
    at += (end - at + 8) & ~7;
  }
  return { entries, tree: ROOT_TREE.exec(text.slice(at))?.[1] };
}
