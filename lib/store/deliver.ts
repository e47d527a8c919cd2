import type { Delivery, GateRun, Job } from "../model/deliver/delivery.ts";
import type { Progress } from "../model/deliver/fleet.ts";
import { bodies, body, type Tx } from "./tx.ts";

export const deliverSchema = `
CREATE TABLE deliveries (id TEXT PRIMARY KEY, body TEXT NOT NULL) STRICT;
CREATE TABLE delivery_briefs (
  delivery_id TEXT NOT NULL REFERENCES deliveries ON DELETE CASCADE, id TEXT NOT NULL,
  brief TEXT NOT NULL, progress TEXT NOT NULL, PRIMARY KEY (delivery_id, id)
) STRICT;
CREATE TABLE delivery_gates (
  delivery_id TEXT NOT NULL REFERENCES deliveries ON DELETE CASCADE, id TEXT NOT NULL,
  body TEXT NOT NULL, PRIMARY KEY (delivery_id, id)
) STRICT;`;

const announce = (tx: Tx, deliveryId: string) =>
  tx.emit("delivery.changed", { repoId: tx.repoId, deliveryId });

export const deliverTransactions = {
  /** Newest first. */
  deliveries: (tx: Tx) => bodies<Delivery>(tx, "SELECT body FROM deliveries ORDER BY rowid DESC"),

  deliveryJobs(tx: Tx, deliveryId: string): Job[] {
    return tx
      .sql<Record<keyof Job, string>>(
        "SELECT brief, progress FROM delivery_briefs WHERE delivery_id = ? ORDER BY rowid",
      )
      .all(deliveryId)
      .map((row) => ({ brief: JSON.parse(row.brief), progress: JSON.parse(row.progress) }));
  },

  /** With `jobs`, replaces the run's briefs too. */
  saveDelivery(tx: Tx, delivery: Delivery, jobs?: Job[]): void {
    const { id } = delivery;
    tx.sql("INSERT INTO deliveries VALUES (?, ?) ON CONFLICT DO UPDATE SET body = excluded.body").run(
      id,
      JSON.stringify(delivery),
    );
    if (jobs) tx.sql("DELETE FROM delivery_briefs WHERE delivery_id = ?").run(id);
    for (const { brief, progress } of jobs ?? []) {
      const row = [id, brief.id, JSON.stringify(brief), JSON.stringify(progress)];
      tx.sql("INSERT INTO delivery_briefs VALUES (?, ?, ?, ?)").run(...row);
    }
    announce(tx, id);
  },

  saveBriefProgress(tx: Tx, deliveryId: string, progress: Progress): void {
    const row = [JSON.stringify(progress), deliveryId, progress.id];
    tx.sql("UPDATE delivery_briefs SET progress = ? WHERE delivery_id = ? AND id = ?").run(...row);
    announce(tx, deliveryId);
  },

  /** Only a brief's latest gate run is kept. */
  saveGateRun(tx: Tx, deliveryId: string, briefId: string, gate: GateRun): void {
    tx.sql("REPLACE INTO delivery_gates VALUES (?, ?, ?)").run(deliveryId, briefId, JSON.stringify(gate));
    announce(tx, deliveryId);
  },

  lastGateRun: (tx: Tx, deliveryId: string, briefId: string) =>
    body<GateRun>(
      tx,
      "SELECT body FROM delivery_gates WHERE delivery_id = ? AND id = ?",
      deliveryId,
      briefId,
    ),
};
