import { randomBytes, timingSafeEqual } from "node:crypto";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { homePaths, repoPaths } from "../model/home.ts";
import type { ThreadKey } from "../model/thread.ts";
import type { Caller } from "../services/handler.ts";
import { replaceFile } from "./replace-file.ts";

const AGENT_CREDENTIAL = /^agent:([\w-]+):([\w-]+):\w+$/;

function issue(file: string, holder: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  replaceFile(file, `${holder}:${randomBytes(32).toString("hex")}`);
}

function stored(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch {
    return Buffer.alloc(0);
  }
}

const threadFile = (home: string, thread: ThreadKey) => repoPaths(home, thread.repoId).credential(thread.id);

export function ensureUserCredential(home: string): void {
  const file = homePaths(home).credential;
  if (stored(file).length === 0) issue(file, "user");
}

/** The thread's agent needs only `KIKI_THREAD` and `KIKI_HOME` to find it. */
export function issueCredential(home: string, thread: ThreadKey): void {
  issue(threadFile(home, thread), `agent:${thread.repoId}:${thread.id}`);
}

export function revokeCredential(home: string, thread: ThreadKey): void {
  rmSync(threadFile(home, thread), { force: true });
}

export function identify(home: string, credential: string): Caller | null {
  const [, repoId, threadId] = AGENT_CREDENTIAL.exec(credential) ?? [];
  const caller: Caller = repoId && threadId ? { kind: "agent", repoId, threadId } : { kind: "user" };
  const expected = stored(
    repoId && threadId ? threadFile(home, { repoId, id: threadId }) : homePaths(home).credential,
  );
  const given = Buffer.from(credential);
  return given.length > 0 && given.length === expected.length && timingSafeEqual(given, expected)
    ? caller
    : null;
}
