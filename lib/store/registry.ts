import type { Repo } from "../model/repo.ts";
import type { Tx } from "./tx.ts";

export const registrySchema = `
CREATE TABLE repos (
  id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, root TEXT NOT NULL UNIQUE, registered_at TEXT NOT NULL
) STRICT;`;

function repos(tx: Tx): Repo[] {
  return tx.sql<Repo>("SELECT id, name, root, registered_at AS registeredAt FROM repos ORDER BY rowid").all();
}

export const registryTransactions = {
  repos,

  /** Gives the repo that is already at that root, if any. A name in use gets a number. */
  registerRepo(tx: Tx, wanted: Repo): Repo {
    const known = repos(tx);
    const existing = known.find(({ root }) => root === wanted.root);
    if (existing) return existing;
    let name = wanted.name;
    for (let n = 2; known.some((repo) => repo.name === name); n++) name = `${wanted.name}-${n}`;
    tx.sql("INSERT INTO repos VALUES (?, ?, ?, ?)").run(wanted.id, name, wanted.root, wanted.registeredAt);
    tx.emit("repos.changed", {});
    return { ...wanted, name };
  },

  /** The store then closes the repo's database, so its folder may be deleted. */
  unregisterRepo(tx: Tx, repoId: string): void {
    tx.sql("DELETE FROM repos WHERE id = ?").run(repoId);
    tx.emit("repos.changed", {});
  },
};
