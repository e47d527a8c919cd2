// jj's record of a workspace's files: the message TreeState of its local_working_copy.proto.
import { bodiesOf, bodyOf, type Field, fieldsOf, fieldWith } from "../protobuf.ts";

const FIELD = { fileStates: 2, sparsePatterns: 3, watchmanClock: 4, treeIds: 5, isSorted: 6 };
const ENTRY = { path: 1, state: 2 };
/** One pattern, the root. */
const NOT_SPARSE = fieldWith(1);

export const recordedPaths = (state: Buffer) =>
  bodiesOf(state, FIELD.fileStates).map((entry) => bodyOf(entry, ENTRY.path).toString());

/** With no time or size, so that jj reads the file before it trusts it. */
const entryOf = (path: string) =>
  fieldWith(FIELD.fileStates, fieldWith(ENTRY.path, Buffer.from(path)), fieldWith(ENTRY.state));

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
  const isChanged = ({ body, end }: Field) => {
    const [path] = fieldsOf(state, body, end);
    return !!path && lengths.has(path.value) && changed.has(state.toString("utf8", path.body, path.end));
  };
  const fields = fieldsOf(state);
  const others = fields.filter(({ number }) => number !== FIELD.fileStates);
  const inHex = (wanted: number) =>
    others
      .flatMap(({ number, body, end }) => (number === wanted ? state.toString("hex", body, end) : []))
      .join();
  const isKnown = others.every(({ number }) => Object.values(FIELD).includes(number));
  if (!isKnown || inHex(FIELD.treeIds) !== from || inHex(FIELD.sparsePatterns) !== NOT_SPARSE.toString("hex"))
    return null;

  // Without isSorted, jj sorts the entries itself.
  const dropped = fields.filter((field) =>
    field.number === FIELD.fileStates
      ? isChanged(field)
      : [FIELD.treeIds, FIELD.isSorted].includes(field.number),
  );
  const kept = [0, ...dropped.map(({ end }) => end)].map((start, at) =>
    state.subarray(start, dropped[at]?.start),
  );
  return Buffer.concat([...kept, ...written.map(entryOf), fieldWith(FIELD.treeIds, Buffer.from(to, "hex"))]);
}
