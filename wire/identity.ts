import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename } from "node:path";
import { homePaths, kikiHome, repoPaths } from "../lib/model/home.ts";

export const currentHome = () => kikiHome(process.env, process.env.HOME || homedir());

/** An agent's `kk` speaks as its thread, and never falls back to the user's credential. */
export function readCredential(home: string, threadId = process.env.KIKI_THREAD): string {
  const { credential, repos } = homePaths(home);
  if (!threadId) return readFileSync(credential, "utf8");
  const file = readdirSync(repos)
    .map((repoId) => repoPaths(home, repoId).credential(basename(threadId)))
    .find(existsSync);
  return file ? readFileSync(file, "utf8") : "";
}

export function workingDirectory(): string {
  try {
    return process.cwd();
  } catch {
    // The directory is gone, as a closed thread's is.
    return "/";
  }
}
