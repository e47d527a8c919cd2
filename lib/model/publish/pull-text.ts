import { KikiError } from "../errors.ts";
import { firstLine } from "../text.ts";
import type { PullText } from "./pull-request.ts";

const MAX_TITLE_CHARACTERS = 256;
const MAX_BODY_CHARACTERS = 65_536;

// Markdown has its own use for lines that start with #, so the help goes under a line, not into comments.
const SCISSORS = "# ------------------------ >8 ------------------------";

const tidy = (text: string) => text.replace(/\r\n?/g, "\n").trim();
const clip = (text: string, limit: number) => [...text].slice(0, limit).join("");

/** Takes no prompt and no transcript: neither may leave the machine. */
export function proposeText(name: string, descriptions: readonly string[], repoTemplate: string): PullText {
  const written = [...new Set(descriptions.map(tidy).filter(Boolean))];
  const [only] = written.length === 1 ? written : [];
  const title = only ? firstLine(only) : name;
  const summary = only
    ? only.slice(title.length)
    : written.map((description) => `- ${description.replace(/\n(?=.)/g, "\n  ")}`).join("\n");
  const body = [summary, repoTemplate].map(tidy).filter(Boolean).join("\n\n");
  return { title: clip(title.trim(), MAX_TITLE_CHARACTERS), body: clip(body, MAX_BODY_CHARACTERS) };
}

/** The places where GitHub looks for a repo's template, in its order. Letter case does not matter. */
export function pickRepoTemplate(paths: readonly string[]): string | undefined {
  return [".github/", "", "docs/"]
    .flatMap((folder) => [".md", ".txt", ""].map((ending) => `${folder}pull_request_template${ending}`))
    .map((wanted) => paths.find((path) => path.toLowerCase() === wanted))
    .find(Boolean);
}

export function toEditorText({ title, body }: PullText, heading: string): string {
  const help = [
    heading,
    "The first line is the title, and the rest is the body, in Markdown.",
    "Nothing from the line above down is sent. Delete all the text to cancel.",
  ];
  return `${title}\n\n${body}${body && "\n\n"}${SCISSORS}\n${help.map((line) => `# ${line}\n`).join("")}`;
}

/** Null if the editor was emptied. */
export function fromEditorText(text: string): PullText | null {
  const kept = tidy(text.split(SCISSORS, 1)[0] ?? "");
  const title = firstLine(kept);
  return kept ? { title: title.trim(), body: kept.slice(title.length).replace(/^\s*\n/, "") } : null;
}

export function checkText(thread: string, { title, body }: PullText): void {
  const problem =
    (title.trim() === "" && "has no title") ||
    ([...title].length > MAX_TITLE_CHARACTERS && `has a title over ${MAX_TITLE_CHARACTERS} characters`) ||
    ([...body].length > MAX_BODY_CHARACTERS && `has a body over ${MAX_BODY_CHARACTERS} characters`);
  if (problem) {
    const hint = "run `kk publish` again and change it; what you wrote is kept";
    throw new KikiError("refused", `the pull request of ${thread} ${problem}`, hint);
  }
}
