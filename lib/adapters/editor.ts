import { spawnSync } from "node:child_process";
import { KikiError } from "../model/errors.ts";

/** Gives the terminal to the user's editor, until it ends. As for git, the variable may hold a command line. */
export async function editFile(file: string): Promise<void> {
  const editor = process.env.VISUAL || process.env.EDITOR || "vi";
  const { status } = spawnSync("/bin/sh", ["-c", `${editor} "$1"`, "sh", file], { stdio: "inherit" });
  if (status !== 0) {
    throw new KikiError("failed", `${editor} exited with ${status}`, "set VISUAL or EDITOR to your editor");
  }
}
