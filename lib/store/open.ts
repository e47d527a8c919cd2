import { closeSync, openSync } from "node:fs";
import Sqlite, { type Database } from "better-sqlite3";
import { errorData, KikiError } from "../model/errors.ts";

/** Turns SQLite's errors about the file itself into ones that name it. */
export function aboutDatabase(file: string, error: unknown): unknown {
  const { code = "" } = Object(error) as { code?: string };
  if (code === "ERR_DLOPEN_FAILED" || /^Could not locate the bindings/.test(errorData(error).message)) {
    const hint = "install kiki again with `--allow-scripts=better-sqlite3`; in a clone, run `npm run setup`";
    return new KikiError("failed", `SQLite's add-on is not built for Node ${process.versions.node}`, hint);
  }
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) {
    const hint =
      "run `kk daemon stop`, then restore it from a backup or move it away; workspaces and commits are not in it";
    return new KikiError("failed", `the database ${file} is damaged`, hint);
  }
  if (/^(SQLITE_(FULL|IOERR|READONLY|CANTOPEN)|E[A-Z]+$)/.test(code)) {
    const hint =
      code === "SQLITE_FULL"
        ? errorData(error).hint
        : "check that its folder exists and is writable, and that the disk has room";
    return new KikiError("failed", `cannot use ${file}: ${errorData(error).message}`, hint);
  }
  return error;
}

function migrate(db: Database, migrations: readonly string[]): void {
  const version = db.pragma("user_version", { simple: true }) as number;
  if (version > migrations.length) {
    throw new KikiError(
      "failed",
      `${db.name} was written by a newer kiki (schema ${version})`,
      "upgrade kiki",
    );
  }
  db.pragma("journal_mode = WAL");
  db.pragma("synchronous = FULL");
  db.pragma("foreign_keys = ON");
  // In KiB. The system caches the file as well.
  db.pragma("cache_size = -1024");
  if (version === migrations.length) return;
  db.transaction(() => {
    for (const migration of migrations.slice(version)) db.exec(migration);
    db.pragma(`user_version = ${migrations.length}`);
  })();
}

/** Creates or migrates it. One from a newer kiki is refused untouched. */
export function openDatabase(file: string, migrations: readonly string[]): Database {
  let db: Database | undefined;
  try {
    closeSync(openSync(file, "a", 0o600));
    db = new Sqlite(file);
    migrate(db, migrations);
    return db;
  } catch (error) {
    db?.close();
    throw aboutDatabase(file, error);
  }
}
