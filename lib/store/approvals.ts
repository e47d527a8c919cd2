import type { Approval } from "../model/approval.ts";
import { KikiError } from "../model/errors.ts";
import { bodies, body, type Tx } from "./tx.ts";

export const approvalSchema = `
CREATE TABLE approvals (id TEXT PRIMARY KEY, state TEXT NOT NULL, body TEXT NOT NULL) STRICT;
CREATE INDEX approvals_by_state ON approvals (state);`;

function approval(tx: Tx, id: string): Approval | null {
  return body<Approval>(tx, "SELECT body FROM approvals WHERE id = ?", id);
}

function save(tx: Tx, saved: Approval): void {
  tx.sql("REPLACE INTO approvals VALUES (?, ?, ?)").run(saved.id, saved.state, JSON.stringify(saved));
  tx.emit("approvals.changed", { repoId: saved.repoId });
}

const isExpired = ({ expiresAt }: Approval) => Date.parse(expiresAt) <= Date.now();

function waitingApprovals(tx: Tx): Approval[] {
  const waiting = bodies<Approval>(tx, "SELECT body FROM approvals WHERE state = 'waiting' ORDER BY rowid");
  return waiting.filter((each) => !isExpired(each));
}

/** Throws unless the plan can still be approved. */
function usableApproval(tx: Tx, id: string): Approval {
  const found = approval(tx, id);
  const refuse = (why: string) =>
    new KikiError("refused", `plan ${id} ${why}`, "run the command again for a new plan");
  if (!found) throw refuse("does not exist");
  if (found.state === "void") throw refuse("was declined or replaced");
  if (found.state !== "waiting") throw refuse("was already used");
  if (isExpired(found)) throw refuse("has expired");
  return found;
}

/** A claimed plan is used up, and a waiting one is void. Its arguments may hold a prompt, so they go. */
function endApproval(tx: Tx, id: string): void {
  const found = approval(tx, id);
  if (found?.state !== "waiting" && found?.state !== "claimed") return;
  save(tx, { ...found, state: found.state === "claimed" ? "used" : "void", args: null, data: null });
}

/** A user who asks again for a thread to be closed, say, with other flags, has changed their mind. */
function requestOf({ method, threadId, requestedBy, args }: Approval): string {
  const actsOnThread = threadId !== null && method !== "thread.create";
  return JSON.stringify([
    method,
    threadId,
    requestedBy,
    requestedBy === "user" && actsOnThread ? null : args,
  ]);
}

export const approvalTransactions = {
  /** Voids what was asked of a thread that is going. kiki withdraws its own plans itself. */
  voidApprovalsOf(tx: Tx, id: string): void {
    for (const each of waitingApprovals(tx))
      if (each.threadId === id && each.requestedBy !== "kiki") endApproval(tx, each.id);
  },

  approval,
  usableApproval,
  waitingApprovals,
  endApproval,

  /** The same plan, if it already waits, is given back. An older plan for the same request is void. */
  openApproval(tx: Tx, opened: Approval): Approval {
    for (const earlier of waitingApprovals(tx).filter((each) => requestOf(each) === requestOf(opened))) {
      if (earlier.digest === opened.digest) return earlier;
      endApproval(tx, earlier.id);
    }
    save(tx, opened);
    return opened;
  },

  claimApproval(tx: Tx, id: string): void {
    save(tx, { ...usableApproval(tx, id), state: "claimed" });
  },
};
