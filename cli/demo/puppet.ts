// The process in a demo thread's agent pane. It stands where Claude Code would, and does as the story says.
import { spawnSync } from "node:child_process";
import { createConnection } from "node:net";
import { createInterface } from "node:readline";

export interface Hello {
  settings: string;
}

export type Cue = { say: string } | { command: string; input: string };

export async function runPuppet(socketPath: string, harnessArgs: string[]): Promise<void> {
  console.log("This agent is scripted: it is part of `kk demo`, and no model is involved.\n");
  const socket = createConnection(socketPath);
  const send = (message: unknown) => socket.write(`${JSON.stringify(message)}\n`);
  send({ settings: harnessArgs[harnessArgs.indexOf("--settings") + 1] ?? "" } satisfies Hello);
  for await (const line of createInterface({ input: socket })) {
    const cue = JSON.parse(line) as Cue;
    if ("say" in cue) console.log(`${cue.say}\n`);
    send(
      "say" in cue
        ? ""
        : spawnSync("/bin/sh", ["-c", cue.command], { input: cue.input, encoding: "utf8" }).stdout,
    );
  }
}
