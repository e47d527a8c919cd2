import type { Follows } from "../model/cascade/edge.ts";
import { KikiError } from "../model/errors.ts";
import type { Revision } from "../model/repo-view.ts";
import { isOpen, type Thread } from "../model/thread.ts";
import { threadTransactions } from "./threads.ts";
import { body, type Tx } from "./tx.ts";

/** What only the lifecycle needs to know of a thread. */
export interface WorkspaceRecord {
  /** Where the thread started. */
  base: Revision;
  /** The hash of each file that kiki copied in. */
  copies: Record<string, string>;
  /** Tells the directory from any other, wherever it is moved. */
  inode: number | null;
  /** The folder of kept files that a reopen puts back. */
  recovery: string | null;
  /** Those of them that were ignored. */
  ignored: string[];
  /** The creation failed, and left nothing. */
  undone: boolean;
  /** What a destroy that has begun was asked for. */
  keepLog: boolean;
}

export const lifecycleSchema = `
CREATE TABLE thread_workspaces (
  thread_id TEXT PRIMARY KEY REFERENCES threads ON DELETE CASCADE, body TEXT NOT NULL
) STRICT;
CREATE TABLE approved_code (digest TEXT PRIMARY KEY) STRICT;`;

const { deleteThread, findThread, insertThread, patchThread, thread, threads } = threadTransactions;

function workspaceRecord(tx: Tx, id: string): WorkspaceRecord {
  const record = body<WorkspaceRecord>(tx, "SELECT body FROM thread_workspaces WHERE thread_id = ?", id);
  if (!record) throw new KikiError("failed", "that thread no longer exists", "run `kk ls --all`");
  return record;
}

function saveRecord(tx: Tx, id: string, record: WorkspaceRecord): void {
  tx.sql("REPLACE INTO thread_workspaces VALUES (?, ?)").run(id, JSON.stringify(record));
}

/** Sets each edge to or from the thread that is in one state to the other. */
function turnEdges(tx: Tx, id: string, from: Follows["state"], to: Follows["state"]): void {
  for (const child of threads(tx)) {
    const { follows } = child;
    if (follows?.state !== from || (child.id !== id && follows.parentId !== id)) continue;
    const parent = findThread(tx, follows.parentId);
    if (to === "live" && !(parent && isOpen(parent) && isOpen(child))) continue;
    patchThread(tx, child.id, { follows: { ...follows, state: to } });
  }
}

/** The threads whose names, folders and bookmarks are spoken for. */
function claimants(tx: Tx): Thread[] {
  return threads(tx).filter(
    ({ id, lifecycle }) =>
      lifecycle !== "Destroyed" && !(lifecycle === "CreateFailed" && workspaceRecord(tx, id).undone),
  );
}

export const lifecycleTransactions = {
  workspaceRecord,
  claimants,

  patchWorkspaceRecord(tx: Tx, id: string, patch: Partial<WorkspaceRecord>): void {
    saveRecord(tx, id, { ...workspaceRecord(tx, id), ...patch });
  },

  /** Adds the thread, in place of an earlier try that was wholly undone. Of two at once, one is refused. */
  reserveThread(tx: Tx, added: Thread, base: Revision): void {
    if (findThread(tx, added.id)) return;
    const keys = ["name", "workspace", "workspaceName", "bookmark"] as const;
    const clashes = (other: Thread) => keys.some((key) => other[key] === added[key]);
    if (claimants(tx).some((other) => other.name === added.name || (isOpen(other) && clashes(other)))) {
      throw new KikiError("failed", `a thread named ${added.name} has just been made`, "run `kk ls`");
    }
    for (const other of threads(tx))
      if (other.lifecycle === "CreateFailed" && clashes(other)) deleteThread(tx, other.id);
    insertThread(tx, added);
    const record = {
      base,
      copies: {},
      inode: null,
      recovery: null,
      ignored: [],
      undone: false,
      keepLog: false,
    };
    saveRecord(tx, added.id, record);
  },

  /** Records where a closing thread's work is, and lets its edges go dormant. */
  shelveThread(tx: Tx, id: string, checkpoint: Revision | null): void {
    patchThread(tx, id, { checkpoint: checkpoint ?? thread(tx, id).checkpoint });
    turnEdges(tx, id, "live", "dormant");
  },

  /** The thread is `Active`, and each edge between it and an open thread is live. */
  activateThread(tx: Tx, id: string, patch: Partial<Thread>): void {
    patchThread(tx, id, { ...patch, lifecycle: "Active", error: null, faults: [] });
    turnEdges(tx, id, "dormant", "live");
  },

  unapprovedDigests: (tx: Tx, digests: string[]) =>
    digests.filter((digest) => !tx.sql("SELECT 1 FROM approved_code WHERE digest = ?").get(digest)),

  approveDigests(tx: Tx, digests: string[]): void {
    for (const digest of digests) tx.sql("REPLACE INTO approved_code VALUES (?)").run(digest);
  },
};
