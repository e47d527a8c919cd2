import { lstatSync } from "node:fs";
import { createConnection, type Socket } from "node:net";
import { dirname } from "node:path";
import { KikiError } from "../lib/model/errors.ts";
import { socketPath } from "../lib/model/home.ts";

const userId = process.getuid?.() ?? 0;

export const daemonSocket = (home: string) => socketPath(home, userId);

/** Requests carry the caller's environment, so they never go to a socket in another user's folder. */
export function requireOwnFolder(socket: string): void {
  const folder = lstatSync(dirname(socket), { throwIfNoEntry: false });
  if (folder && folder.uid !== userId) {
    throw new KikiError(
      "refused",
      `${dirname(socket)} belongs to another user`,
      "set KIKI_HOME to a folder of your own",
    );
  }
}

/** Null if no daemon listens. */
export function dial(home: string): Promise<Socket | null> {
  const path = daemonSocket(home);
  requireOwnFolder(path);
  return new Promise((resolve) => {
    const socket = createConnection(path, () => resolve(socket));
    socket.on("error", () => resolve(null));
  });
}
