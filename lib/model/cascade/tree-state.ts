// jj's record of a workspace's files: the message TreeState of its local_working_copy.proto.
import type { IndexEntry } from "../git-index.ts";
import { bytesOf, type Encoded, encoded, type Field, fieldsOf, fieldWith, numberField } from "../protobuf.ts";

const FIELD = { fileStates: 2, sparsePatterns: 3, watchmanClock: 4, treeIds: 5, isSorted: 6 };
const ENTRY = { path: 1, state: 2 };
/** One pattern, the root. */
const NOT_SPARSE = fieldWith(1);

const STATE = { modifiedMs: 1, bytes: 2, type: 3 };
/** By git's modes. */
export const FILE_TYPES = new Map([
  [0o100644, 0],
  [0o120000, 1],
  [0o100755, 2],
]);

/** jj refuses to write under these names, however a file system spells them. */
export const isOrdinaryPath = (path: string) =>
  !/(^|\/)(\.\.?|\.git|\.jj)(\/|$)|~\d|\p{Cf}|\uFFFD/iu.test(path);

export const recordedPaths = (state: Buffer) =>
  fieldsOf(state).flatMap(({ number, body, end }) => {
    const path = number === FIELD.fileStates && fieldsOf(state, body, end)[0];
    return path ? state.toString("utf8", path.body, path.end) : [];
  });

/** With no state, jj reads the file before it trusts it. */
const entryOf = (path: Encoded, state: Encoded = "") =>
  fieldWith(FIELD.fileStates, fieldWith(ENTRY.path, path) + fieldWith(ENTRY.state, state));

/** The record of a whole tree that git has just written. */
export function firstTreeState(tree: Encoded, files: IndexEntry[]): Buffer {
  const entries = files.map(({ path, mode, modifiedMs, bytes }) =>
    entryOf(
      path,
      numberField(STATE.modifiedMs, modifiedMs) +
        numberField(STATE.bytes, bytes) +
        numberField(STATE.type, FILE_TYPES.get(mode) ?? 0),
    ),
  );
  return bytesOf(
    entries.join("") + fieldWith(FIELD.sparsePatterns, NOT_SPARSE) + fieldWith(FIELD.treeIds, tree),
  );
}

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
  if (
    !isKnown ||
    inHex(FIELD.treeIds) !== from ||
    inHex(FIELD.sparsePatterns) !== bytesOf(NOT_SPARSE).toString("hex")
  )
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
  return Buffer.concat([
    ...kept,
    bytesOf(
      written.map((path) => entryOf(encoded(path))).join("") + fieldWith(FIELD.treeIds, encoded(to, "hex")),
    ),
  ]);
}
