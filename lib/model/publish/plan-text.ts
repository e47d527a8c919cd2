import { counted, firstLine, plainText, shortId } from "../text.ts";
import type { Incoming, Outgoing } from "./plan.ts";
import type { PlannedCommit } from "./tidy.ts";

const STATUS_LETTERS = { added: "A", modified: "M", removed: "D", renamed: "R", copied: "C" };
const FILES_SHOWN = 50;

const quoted = (text: string) => `"${firstLine(text)}"`;

export function publishLines(plan: readonly Outgoing[]): string[] {
  return paragraphs(
    plan.map((entry) => [heading(entry), ...indented([...actions(entry), ...commits(entry)])]),
  );
}

export function takeInLines(incoming: readonly Incoming[]): string[] {
  const threads = incoming.map(({ name, branch, commits }) => [
    `${name}: take in ${counted(commits.length, "commit")} that someone else pushed to ${branch}`,
    ...indented(
      commits.flatMap(({ id, author, subject, paths }) => [
        `${shortId(id)} ${subject} (${author})`,
        ...files(paths),
      ]),
    ),
  ]);
  return paragraphs([...threads, ["Nothing is pushed. Files move at the thread's next boundary."]]);
}

function heading({ name, pull, draft, title }: Outgoing): string {
  const which = pull
    ? `#${pull.number}`
    : draft
      ? "new draft pull request"
      : "new pull request, ready for review";
  return `${name}: ${which} ${quoted(title)}`;
}

/** In the order in which they happen. */
function actions(entry: Outgoing): string[] {
  const { branch, base, pull, restoreBase, retargetFrom } = entry;
  const lease = shortId(entry.lease ?? "");
  const push = {
    none: `branch ${branch} stays at ${lease}`,
    new: `push new branch ${branch}`,
    forward: `push ${branch} forward from ${lease}`,
    force: `force-push ${branch}, with a lease on ${lease}`,
  }[entry.push];
  return [
    entry.replaces && `#${entry.replaces} is closed and cannot be reopened`,
    entry.reopen &&
      `reopen it${restoreBase ? `, with its deleted base ${restoreBase.branch} put back meanwhile` : ""}`,
    retargetFrom ? `retarget it from ${retargetFrom} to ${base}` : `base ${base}`,
    push,
    pull && entry.text && "replace its title and body",
    entry.markReady && "mark it ready for review",
  ].filter((line) => typeof line === "string");
}

function commits({ commits, lease, push }: Outgoing): string[] {
  const pushedBefore = push === "force" ? 0 : commits.findIndex(({ id }) => id === lease) + 1;
  return commits
    .slice(pushedBefore)
    .flatMap((commit) => [
      `${shortId(commit.id)} ${commitLine(commit)}`,
      ...files(commit.files.map(({ status, path }) => `${STATUS_LETTERS[status]} ${path}`)),
    ]);
}

function commitLine({ description, tidying, attributed }: PlannedCommit): string {
  const subject = firstLine(description.trim()) || "(no description)";
  const author = attributed ? "" : " → gets your name, as it has none";
  switch (tidying.kind) {
    case "keep":
      return `${subject}${author}`;
    case "describe":
      return `${subject} → described as ${quoted(tidying.description)}${author}`;
    case "step-over":
      return "(blank) → stepped over";
    case "fold":
      return `${subject} → folded into ${shortId(tidying.into)}, as its conflict was resolved later`;
  }
}

function files(rows: readonly string[]): string[] {
  const more = rows.length - FILES_SHOWN;
  return indented([
    ...rows.slice(0, FILES_SHOWN),
    ...(more > 0 ? [`and ${counted(more, "more file")}`] : []),
  ]);
}

const indented = (lines: readonly string[]) => lines.map((line) => `  ${line}`);

const paragraphs = (groups: readonly string[][]) =>
  groups.flatMap((lines, i) => (i === 0 ? lines : ["", ...lines])).map(plainText);
