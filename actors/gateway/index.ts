import { chmodSync, mkdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { dirname } from "node:path";
import { daemonSocket, requireOwnFolder } from "../../wire/dial.ts";
import { WIRE_EVENTS } from "../../wire/events.ts";
import { runActor } from "../bus/actor.ts";
import { Connection } from "./connection.ts";
import { Dispatcher } from "./dispatcher.ts";

runActor(async (world, link) => {
  const connections = new Set<Connection>();
  const dispatcher = new Dispatcher(world, link);

  const server = createServer((socket) => {
    const connection = new Connection(socket, (message) => dispatcher.take(connection, message));
    connections.add(connection);
    socket.on("close", () => {
      connections.delete(connection);
      const present = [...connections].some(({ subscription }) => subscription?.events.has("summaries"));
      world.emit("audience.changed", { present });
      for (const callId of connection.openCalls) world.emit("call.abandoned", { callId });
    });
  });

  for (const event of WIRE_EVENTS) {
    world.on(event, (payload) => {
      for (const connection of connections) {
        const { events, repoId } = connection.subscription ?? {};
        const mayHear =
          !repoId || (event === "summaries" && "repoId" in payload && payload.repoId === repoId);
        if (events?.has(event) && mayHear) connection.tell({ event, payload });
      }
    });
  }

  const path = daemonSocket(world.home);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  requireOwnFolder(path);
  // This daemon holds the lock, so a socket that is there is a dead one's.
  rmSync(path, { force: true });
  await new Promise<void>((resolve, reject) => server.once("error", reject).listen(path, resolve));
  chmodSync(path, 0o600);

  return {
    api: {
      stopListening() {
        server.close();
        for (const connection of connections) connection.tell({ stopping: true });
      },
    },
  };
});
