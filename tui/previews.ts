import { errorData } from "../lib/model/errors.ts";
import type { ThreadSummary } from "../lib/model/summary.ts";
import { commentLines } from "../lib/view/comments.ts";
import { terseDiff } from "../lib/view/diff.ts";
import { type Line, wrap } from "../lib/view/line.ts";
import type { Link } from "./link.ts";
import { shownKind } from "./preview.ts";
import type { Program } from "./program.ts";
import { cursorThread } from "./rows.ts";
import type { Paragraphs, PreviewContent, PreviewKind, State } from "./state.ts";

// A cursor that only passes over a thread fetches nothing.
const LINGER_MS = 80;

interface Subject {
  thread: ThreadSummary;
  kind: Exclude<PreviewKind, "transcript" | "demo">;
  key: string;
  /** Changes when the content may have. */
  version: string;
}

function subjectOf(state: State): Subject | null {
  const thread = cursorThread(state);
  const kind = shownKind(state);
  if (!thread || !state.previewOn || !state.connected || kind === "transcript" || kind === "demo")
    return null;
  return {
    thread,
    kind,
    key: `${kind} ${thread.id}`,
    version: kind === "comments" ? JSON.stringify(thread.pr) : thread.head,
  };
}

const remark = (text: string): PreviewContent => ({
  paragraphs: (columns) => wrap(`\n${text}`, columns, "dim"),
});

function wrappedOnce(paragraphs: Paragraphs): Paragraphs {
  let last: { columns: number; lines: Line[] } | undefined;
  return (columns) => {
    if (last?.columns !== columns) last = { columns, lines: paragraphs(columns) };
    return last.lines;
  };
}

/** Keeps the diff or the comments of the cursor's thread fetched, one request at a time. */
export class Previews {
  private shown: Subject | null = null;
  private lingering: { key: string; timer: NodeJS.Timeout } | undefined;
  private fetching = false;

  constructor(
    private readonly program: Program,
    private readonly link: Link,
  ) {}

  sync(): void {
    const { state } = this.program;
    const subject = subjectOf(state);
    // Pressing the preview's key again drops it, which asks for it anew.
    if (!subject || !state.preview) this.shown = null;
    if (subject && subject.key === this.lingering?.key) return;
    clearTimeout(this.lingering?.timer);
    this.lingering = undefined;
    if (!subject || this.fetching) return;
    if (subject.key === this.shown?.key && subject.version === this.shown.version) return;
    const timer = setTimeout(() => this.load(subject), state.preview ? LINGER_MS : 0).unref();
    this.lingering = { key: subject.key, timer };
  }

  private async load(subject: Subject): Promise<void> {
    this.lingering = undefined;
    this.fetching = true;
    const content = await this.fetch(subject).catch((error) => {
      const { message, hint = "" } = errorData(error);
      return remark(`${message}\n${hint}`);
    });
    this.fetching = false;
    this.shown = subject;
    const preview = { threadId: subject.thread.id, kind: subject.kind, content };
    this.program.change((state) => ({ ...state, preview }));
  }

  private async fetch({ thread, kind, key }: Subject): Promise<PreviewContent> {
    const client = await this.link.ready();
    if (kind === "comments") {
      const result = await client.call("thread.comments", { thread: thread.id });
      return { paragraphs: wrappedOnce((columns) => commentLines(result, columns)) };
    }
    // A snapshot moves the head, so one taken whenever the head moves would chase a working agent for ever.
    const { diff, cut } = await client.call("thread.diff", {
      thread: thread.id,
      record: kind === "diff" && key !== this.shown?.key,
    });
    if (!diff) return remark(kind === "diff" ? "no changes yet" : "nothing recorded yet; d reads the files");
    return {
      diff: [...terseDiff(diff), ...(cut ? ["… cut at 16 MiB; `jj diff` shows the rest"] : [])],
    };
  }
}
