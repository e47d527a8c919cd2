import { KikiError } from "../errors.ts";
import { plainText } from "../text.ts";

const MAX_NAME_LENGTH = 200;
/** Leaves room, in a file name of 255 bytes, for letters of four bytes each and the repo's name. */
const MAX_SLUG_LENGTH = 40;
const PROMPT_WORDS = 5;

/** Letters and digits of any script, joined by dashes: safe as a folder, a git branch and a tmux session. */
export function slugOf(text: string): string {
  const words =
    text
      .normalize("NFC")
      .toLowerCase()
      .match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? [];
  return [...words.join("-")].slice(0, MAX_SLUG_LENGTH).join("").replace(/-$/, "");
}

export function checkedName(typed: string): string {
  const name = typed.normalize("NFC").trim();
  const hint = "choose another name";
  if (name === "") throw new KikiError("usage", "a thread's name cannot be empty", hint);
  if (name.length > MAX_NAME_LENGTH) {
    throw new KikiError(
      "usage",
      `a thread's name has at most ${MAX_NAME_LENGTH} characters`,
      "give the task with -m, and a short name",
    );
  }
  if (plainText(name) !== name)
    throw new KikiError("usage", "a thread's name cannot hold control characters", hint);
  return name;
}

export function nameFromPrompt(prompt: string): string {
  const opening = prompt.trimStart().slice(0, 400).split(/\s+/).filter(slugOf).slice(0, PROMPT_WORDS);
  return slugOf(opening.join(" "));
}

/** `wanted`, or else the first of `wanted-2`, `wanted-3` and so on that is not taken. */
export function firstFree(wanted: string, isTaken: (candidate: string) => boolean): string {
  for (let count = 1; ; count++) {
    const candidate = count === 1 ? wanted : `${wanted}-${count}`;
    if (!isTaken(candidate)) return candidate;
  }
}

/** The name itself where git, jj and a revset all take it as it stands, as with `feat/login`; else the slug. */
export function bookmarkFor(name: string, slug: string): string {
  const isPlain = /^[\p{L}\p{N}_]+([-./][\p{L}\p{N}_]+)*$/u.test(name) && !/\.lock(\/|$)|^HEAD$/.test(name);
  return isPlain && name.length <= 2 * MAX_SLUG_LENGTH ? name : slug;
}

/** Git keeps branches as files, so `a` and `a/b` exclude each other, and on some disks so do `a` and `A`. */
export function clashingBookmark(wanted: string, existing: Iterable<string>): string | undefined {
  const asFolder = (name: string) => `${name.toLowerCase()}/`;
  return [...existing].find(
    (name) => asFolder(name).startsWith(asFolder(wanted)) || asFolder(wanted).startsWith(asFolder(name)),
  );
}

/** In order of preference. The last holds the thread's id, for two repos of one name. */
export function sessionNames(repoName: string, slug: string, threadId: string): string[] {
  const plain = `${slugOf(repoName) || "repo"}-${slug}`;
  return [plain, `${plain}-${slugOf(threadId).slice(-4)}`, `${plain}-${slugOf(threadId)}`];
}
