import { mkdirSync } from "node:fs";
import type { Database, Statement } from "better-sqlite3";
import { type ErrorData, errorData, KikiError } from "../model/errors.ts";
import { homePaths, repoPaths } from "../model/home.ts";
import type { Repo } from "../model/repo.ts";
import type { Directory } from "../model/target.ts";
import type { Thread } from "../model/thread.ts";
import type { Emit } from "../services/events.ts";
import { REPO_TRANSACTIONS, USER_TRANSACTIONS } from "./index.ts";
import { REPO_MIGRATIONS, USER_MIGRATIONS } from "./migrations.ts";
import { aboutDatabase, openDatabase } from "./open.ts";
import type { Tx } from "./tx.ts";

export interface StoredDirectory extends Directory {
  /** Why a repo's threads are missing from it, by repo id. */
  damage: Map<string, ErrorData>;
}

type Transactions = Record<string, (tx: Tx, ...args: never[]) => unknown>;

/** The user's database has the empty id. */
const USER = "";

/** Holds every database handle, and runs named transactions on them. */
export function databases(home: string, emit: Emit) {
  const open = new Map<string, { db: Database; statements: Map<string, Statement> }>();
  const repos = () => transact(USER, "repos", []) as Repo[];

  function connect(repoId: string): Database {
    if (repoId === USER) return openDatabase(homePaths(home).database, USER_MIGRATIONS);
    if (!repos().some(({ id }) => id === repoId)) {
      throw new KikiError("failed", "that repo is no longer registered", "run `kk init` in it");
    }
    const { directory, database } = repoPaths(home, repoId);
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    return openDatabase(database, REPO_MIGRATIONS);
  }

  function close(repoId: string): void {
    open.get(repoId)?.db.close();
    open.delete(repoId);
  }

  function transact(repoId: string, name: string, args: unknown[]): unknown {
    const transaction = ((repoId === USER ? USER_TRANSACTIONS : REPO_TRANSACTIONS) as Transactions)[name];
    if (!transaction) throw new Error(`no transaction is named ${name}`);
    const handle = open.get(repoId) ?? { db: connect(repoId), statements: new Map<string, Statement>() };
    open.set(repoId, handle);
    const { db, statements } = handle;
    const announcements: (() => void)[] = [];
    const written = new Map<string, Thread | null>();
    const tx: Tx = {
      repoId,
      wrote: (threadId, thread) => void written.set(threadId, thread),
      emit: (event, payload) => void announcements.push(() => emit(event, payload)),
      sql(text) {
        const statement = statements.get(text) ?? db.prepare(text);
        statements.set(text, statement);
        return statement as never;
      },
    };
    try {
      const result = db.transaction(() => transaction(tx, ...(args as never[])))();
      if (name === "unregisterRepo") close(args[0] as string);
      if (written.size > 0) emit("threads.written", { repoId, threadIds: [...written.keys()], written });
      for (const announce of announcements) announce();
      return result;
    } catch (error) {
      throw aboutDatabase(db.name, error);
    }
  }

  function directory(): StoredDirectory {
    const damage = new Map<string, ErrorData>();
    const threadsOf = ({ id }: Repo) => {
      try {
        return transact(id, "threads", []) as Thread[];
      } catch (error) {
        damage.set(id, errorData(error));
        return [];
      }
    };
    const all = repos();
    return { repos: all, threads: all.flatMap(threadsOf), damage };
  }

  return { transact, directory, closeAll: () => [...open.keys()].forEach(close) };
}
