import { spawnSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { KikiError } from "../lib/model/errors.ts";
import { shellCommand } from "../lib/model/text.ts";

/** Where a thread's session is: a tmux server's socket, and the session's name there. */
export interface SessionAddress {
  socket: string;
  session: string;
}

function isSameFile(a: string, b: string): boolean {
  try {
    return realpathSync(a) === realpathSync(b);
  } catch {
    return false;
  }
}

/** Takes this terminal to the session, and never nests tmux. From outside tmux, returns at the detach. */
export function enterSession({ socket, session }: SessionAddress): void {
  const target = ["-t", `=${session}:`];
  const attach = ["-u", "-S", socket, "attach-session", ...target];
  const enclosing = process.env.TMUX?.split(",")[0];
  let args = attach;
  if (enclosing && isSameFile(enclosing, socket)) args = ["switch-client", ...target];
  else if (enclosing) args = ["detach-client", "-E", shellCommand(["tmux", ...attach])];
  const { status, stderr, error } = spawnSync("tmux", args, {
    stdio: ["inherit", "inherit", "pipe"],
    encoding: "utf8",
  });
  if (status === 0) return;
  const cause = error?.message ?? stderr.trim().split("\n")[0];
  throw new KikiError(
    "failed",
    `tmux could not go to ${session}: ${cause}`,
    `run \`${shellCommand(["tmux", ...attach])}\``,
  );
}
