import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import { run } from "../lib/adapters/run.ts";
import { KikiError } from "../lib/model/errors.ts";
import { launchdAgent, type ServiceUnit, systemdUnit } from "../lib/model/service-unit.ts";
import { firstLine, shellQuote } from "../lib/model/text.ts";
import { warn } from "./output.ts";

export function serviceUnit(): ServiceUnit {
  if (process.env.KIKI_THREAD)
    throw new KikiError("refused", "an agent cannot change what runs at login", "ask the user to run it");
  if (process.platform === "darwin") return launchdAgent(homedir(), userInfo().uid);
  return systemdUnit(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"));
}

/** The manager may be out of reach, as in a container or over ssh; the file still counts at the next login. */
export async function tellServiceManager(commands: string[][]): Promise<void> {
  for (const [at, [program = "", ...args]] of commands.entries()) {
    const { code, stderr } = await run(program, args, { timeoutMs: 30_000 });
    if (code === 0) continue;
    const left = commands.slice(at).map((words) => words.map(shellQuote).join(" "));
    return warn(`${program} failed (${firstLine(stderr.trim())}); to finish, run \`${left.join(" && ")}\``);
  }
}
