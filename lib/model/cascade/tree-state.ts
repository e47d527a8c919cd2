// jj's record of a workspace's files: the message TreeState of its local_working_copy.proto.

const FIELD = { fileStates: 2, sparsePatterns: 3, watchmanClock: 4, treeIds: 5, isSorted: 6 };
const LENGTH_PREFIXED = 2;
/** One pattern, the root. */
const NOT_SPARSE = Buffer.from([0x0a, 0]);

function readVarint(bytes: Buffer, from: number): [value: number, end: number] {
  let value = 0;
  for (let at = from; ; at++) {
    const byte = bytes.readUInt8(at);
    value += (byte & 0x7f) * 128 ** (at - from);
    if (byte < 0x80) return [value, at + 1];
  }
}

const varint = (value: number): number[] =>
  value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...varint(value >> 7)];

const field = (number: number, body: Buffer) =>
  Buffer.concat([Buffer.from([(number << 3) | LENGTH_PREFIXED, ...varint(body.length)]), body]);

/** With no time or size, so that jj reads the file before it trusts it. */
const entryOf = (path: string) =>
  field(FIELD.fileStates, Buffer.concat([field(1, Buffer.from(path)), field(2, Buffer.of())]));

export interface Checkout {
  /** Tree ids. */
  from: string;
  to: string;
  written: string[];
  removed: string[];
}

/**
 * The record once those files have changed. Null unless it is of the tree `from`, in full and without conflicts,
 * and holds nothing that this code does not know.
 */
export function treeStateAfter(state: Buffer, { from, to, written, removed }: Checkout): Buffer | null {
  const changed = new Set([...written, ...removed]);
  const lengths = new Set([...changed].map((path) => Buffer.byteLength(path)));
  const kept: Buffer[] = [];
  const trees: string[] = [];
  let keptFrom = 0;
  for (let at = 0; at < state.length; ) {
    const number = state.readUInt8(at) >> 3;
    const [length, start] = readVarint(state, at + 1);
    const end = number === FIELD.isSorted ? start : start + length;
    // Without isSorted, jj sorts the entries itself.
    let drops = number === FIELD.isSorted || number === FIELD.treeIds;
    if (number === FIELD.fileStates) {
      const [pathLength, path] = readVarint(state, start + 1);
      drops = lengths.has(pathLength) && changed.has(state.toString("utf8", path, path + pathLength));
    } else if (number === FIELD.treeIds) trees.push(state.toString("hex", start, end));
    else if (number === FIELD.sparsePatterns && !state.subarray(start, end).equals(NOT_SPARSE)) return null;
    else if (!Object.values(FIELD).includes(number)) return null;
    if (drops) {
      kept.push(state.subarray(keptFrom, at));
      keptFrom = end;
    }
    at = end;
  }
  if (trees.join() !== from) return null;
  const tree = field(FIELD.treeIds, Buffer.from(to, "hex"));
  return Buffer.concat([...kept, state.subarray(keptFrom), ...written.map(entryOf), tree]);
}
