// The watcher reads this at every operation, where `jj op log` would double its cost.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Operation } from "../../model/cascade/operations.ts";
import { KikiError } from "../../model/errors.ts";
import { bodiesOf, bodyOf, numberOf } from "../../model/protobuf.ts";
import { firstLine } from "../../model/text.ts";
import { repoDirectory } from "./repo-files.ts";
import { OWN_OPERATION } from "./runner.ts";

// Of the messages Operation, OperationMetadata and Timestamp in jj's simple_op_store.proto.
const FIELD = {
  view: 1,
  parents: 2,
  metadata: 3,
  endTime: 2,
  description: 3,
  hostname: 4,
  isSnapshot: 7,
  millis: 1,
};
// Of the message View, and the entries of its map of workspaces.
const VIEW = { heads: 8, name: 1, commit: 2 };

export function parseOperation(id: string, message: Buffer): Operation {
  const metadata = bodyOf(message, FIELD.metadata);
  const hostname = bodyOf(metadata, FIELD.hostname).toString();
  return {
    id,
    parents: bodiesOf(message, FIELD.parents).map((parent) => parent.toString("hex")),
    description: firstLine(bodyOf(metadata, FIELD.description).toString()),
    snapshot: numberOf(metadata, FIELD.isSnapshot) === 1,
    at: new Date(numberOf(bodyOf(metadata, FIELD.endTime), FIELD.millis)).toISOString(),
    purpose: hostname.startsWith(OWN_OPERATION) ? hostname.slice(OWN_OPERATION.length) : null,
  };
}

/** The commit that a workspace was on at an operation, or "" if the repo had no such workspace. */
export function headIn(workspace: string, operation: string, workspaceName: string): string {
  const read = (kind: string, id: string) =>
    readFileSync(join(repoDirectory(workspace), "op_store", kind, id));
  const view = read("views", bodyOf(read("operations", operation), FIELD.view).toString("hex"));
  const entry = bodiesOf(view, VIEW.heads).find(
    (each) => bodyOf(each, VIEW.name).toString() === workspaceName,
  );
  return entry ? bodyOf(entry, VIEW.commit).toString("hex") : "";
}

/** The newest operations that lead to `newest`, latest first. */
export function readOperations(workspace: string, newest: string, limit: number): Operation[] {
  const folder = join(repoDirectory(workspace), "op_store", "operations");
  const read = (id: string) => {
    try {
      // The root has no file.
      return parseOperation(id, /^0+$/.test(id) ? Buffer.of() : readFileSync(join(folder, id)));
    } catch {
      throw new KikiError(
        "failed",
        `jj's operation ${id.slice(0, 12)} cannot be read`,
        "run `jj op log` in the repo",
      );
    }
  };
  const found: Operation[] = [];
  const met = new Set([newest]);
  const next = [read(newest)];
  for (let operation = next.pop(); operation && found.length < limit; operation = next.pop()) {
    found.push(operation);
    for (const id of operation.parents) if (!met.has(id) && met.add(id)) next.push(read(id));
    next.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  }
  return found;
}
