import { spawnSync } from "node:child_process";
import { KikiError } from "../lib/model/errors.ts";
import { endProgress } from "./output.ts";

/** Opens the user's editor on the file, and waits for it. As for git, the variable may hold a command line. */
export function editFile(path: string): void {
  const editor = process.env.VISUAL || process.env.EDITOR || "vi";
  endProgress();
  const { status, signal } = spawnSync("/bin/sh", ["-c", `${editor} "$@"`, editor, path], {
    stdio: "inherit",
  });
  if (status !== 0) {
    throw new KikiError(
      "failed",
      `${editor} exited with ${status ?? signal}`,
      "set VISUAL or EDITOR to your editor",
    );
  }
}
