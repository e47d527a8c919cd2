import { once } from "node:events";
import { createConnection, type Socket } from "node:net";
import Sqlite from "better-sqlite3";
import { homePaths, repoPaths, socketPath } from "../../lib/model/home.ts";
import { encode, frame, frameReader } from "../../wire/framing.ts";
import type { Folder, Sandbox } from "./sandbox.ts";

/** A client of the sandbox's daemon that sends whatever it is given. */
export class RawClient {
  readonly closed: Promise<void>;
  readonly #waiting = new Map<number, (answer) => void>();
  #lastId = 0;

  private constructor(
    readonly socket: Socket,
    readonly from: Folder,
  ) {
    const read = frameReader((message) => "progress" in message || this.#waiting.get(message.id)?.(message));
    socket.on("data", read).on("error", () => socket.destroy());
    this.closed = new Promise((resolve) => socket.on("close", () => resolve()));
  }

  static async open(from: Folder): Promise<RawClient> {
    const socket = createConnection(socketPath(from.box.kikiHome, process.getuid!()));
    from.box.defer(() => socket.destroy());
    await once(socket, "connect");
    return new RawClient(socket, from);
  }

  request(method: unknown, args: unknown, context: object = {}) {
    const { box, path } = this.from;
    const credential = box.read(homePaths(box.kikiHome).credential);
    const usual = { credential, cwd: path, env: box.env, pid: process.pid, interactive: false, build: null };
    return { id: ++this.#lastId, method, args, context: { ...usual, ...context } };
  }

  /** Gives the answer, or `{ closed: true }`. */
  call(method: unknown, args: unknown = {}, context: object = {}) {
    const request = this.request(method, args, context);
    const answer = new Promise((resolve) => this.#waiting.set(request.id, resolve));
    this.socket.write(frame(encode(request)));
    return Promise.race([answer, this.closed.then(() => ({ closed: true }))]);
  }
}

export const agentCredential = (box: Sandbox, { repoId, id }) =>
  box.read(repoPaths(box.kikiHome, repoId).credential(id));

/** Opens a repo's database, or the user's, beside the daemon. */
export function withDatabase<T>(box: Sandbox, repoId: string | null, use: (db: Sqlite.Database) => T): T {
  const db = new Sqlite((repoId ? repoPaths(box.kikiHome, repoId) : homePaths(box.kikiHome)).database);
  try {
    return use(db);
  } finally {
    db.close();
  }
}
