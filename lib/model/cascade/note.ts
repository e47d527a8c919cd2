import { counted, plainText } from "../text.ts";
import type { Report } from "./intent.ts";

const MAX_FILES = 40;
const MAX_COMMITS = 8;
const MAX_QUOTE_LENGTH = 100;
/** Three lists of this size keep a note under the 4 KB that every harness takes. */
const LIST_BYTES = { files: 1200, other: 500 };

export const EMPTY_REPORT: Report = {
  causes: [],
  commits: [],
  files: [],
  fileCount: 0,
  alsoEdited: [],
  conflicts: [],
};

/** Someone else's text, marked as such. */
export function quote(text: string): string {
  const characters = [...plainText(text)];
  return JSON.stringify(
    characters.slice(0, MAX_QUOTE_LENGTH).join("") + (characters.length > MAX_QUOTE_LENGTH ? "…" : ""),
  );
}

const pathText = (path: string) => (/^[\p{L}\p{N}_./@+-]+$/u.test(path) ? path : quote(path));
const union = (first: string[], second: string[]) => [...new Set([...first, ...second])];

export function withFiles(report: Report, paths: string[]): Report {
  return joinReports(report, {
    ...EMPTY_REPORT,
    conflicts: report.conflicts,
    files: paths,
    fileCount: paths.length,
  });
}

/** Only the first files are kept, so a count over several large updates may hold a file twice. */
export function joinReports(earlier: Report, later: Report): Report {
  const files = union(earlier.files, later.files);
  const unlisted = ({ fileCount, files: listed }: Report) => fileCount - listed.length;
  return {
    causes: union(earlier.causes, later.causes).slice(-2),
    commits: union(later.commits, earlier.commits).slice(0, MAX_COMMITS),
    files: files.slice(0, MAX_FILES),
    fileCount: files.length + Math.max(unlisted(earlier), unlisted(later)),
    alsoEdited: union(earlier.alsoEdited, later.alsoEdited).slice(0, MAX_FILES),
    conflicts: later.conflicts,
  };
}

function list(title: string, items: string[], maxBytes: number, total = items.length): string[] {
  let bytes = 0;
  const shown = items.filter((item) => {
    bytes += Buffer.byteLength(item) + 3;
    return bytes <= maxBytes;
  });
  const rest = total > shown.length ? [`- and ${total - shown.length} more`] : [];
  return total === 0 ? [] : [title, ...shown.map((item) => `- ${item}`), ...rest];
}

const conflictSentence = (threadName: string) =>
  `Cascade reconciliation produced conflicts in ${plainText(threadName)}. Resolve before continuing.`;

function movedLines({ commits, files, fileCount, alsoEdited }: Report): string[] {
  return [
    ...list("Commits now under yours (first lines, quoted):", commits.map(quote), LIST_BYTES.other),
    ...list(
      `Changed on disk (${counted(fileCount, "file")}):`,
      files.map(pathText),
      LIST_BYTES.files,
      fileCount,
    ),
    ...list("Of those, you had also edited:", alsoEdited.map(pathText), LIST_BYTES.other),
    "Read these files again before you rely on them or edit them. A background command may have seen them change.",
  ];
}

export function noteOf(threadName: string, report: Report): string {
  const cause = `[kiki] ${report.causes.map((sentence) => sentence.replace(/\.$/, "")).join(". ")}.`;
  if (report.conflicts.length > 0) {
    return [
      conflictSentence(threadName),
      cause,
      ...list("Conflicts are in:", report.conflicts.map(pathText), LIST_BYTES.other),
      "Between the markers, the upper side (\"rebase destination\") is the parent's, the lower side is this thread's, and the middle is what both began with. Edit each file to keep what both sides need, and remove the markers.",
      ...movedLines(report),
    ].join("\n");
  }
  if (report.fileCount === 0) {
    const [latest] = report.commits;
    return `${cause} No file changed${latest ? `; the commit under yours is described as ${quote(latest)}` : ""}.`;
  }
  return [
    `${cause} This workspace is now up to date, and your own edits are kept.`,
    ...movedLines(report),
  ].join("\n");
}

export function resolutionNoteOf(report: Report): string {
  return [
    `[kiki] ${report.causes.join(". ")}. That left conflicts, which are now resolved. Go on with your task.`,
    ...list("Resolved in:", report.conflicts.map(pathText), LIST_BYTES.other),
    ...movedLines(report),
  ].join("\n");
}

export function displacedNote(commit: string, paths: string[]): string {
  return [
    `[kiki] A jj undo or op restore took edits off this workspace's disk. They are in commit ${commit}.`,
    ...list("The files:", paths.slice(0, MAX_FILES).map(pathText), LIST_BYTES.files, paths.length),
    `If that was not meant, \`jj restore --from ${commit} <file>\` brings each one back.`,
  ].join("\n");
}
