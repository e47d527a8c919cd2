import type { ThreadSummary } from "../lib/model/summary.ts";
import type { TranscriptEntry } from "../lib/model/transcript/entry.ts";
import { factLines, LABEL_COLUMNS, labelled, titleLine, waitsOf } from "../lib/view/detail.ts";
import { diffLine } from "../lib/view/diff.ts";
import { gap, joined, type Line, span, wrap } from "../lib/view/line.ts";
import { layout } from "./layout.ts";
import { Scroll } from "./reader.ts";
import { cursorRepo, cursorThread } from "./rows.ts";
import { clamp, type Size } from "./screen/canvas.ts";
import type { PreviewKind, State } from "./state.ts";

/** The top of the right-hand pane: what is known of the thread, and what it waits for. */
export function detailLines(state: State, thread: ThreadSummary, columns: number): Line[] {
  const repo = cursorRepo(state);
  const options = { now: state.now, home: state.setting.home, trunk: repo?.trunk, threads: state.threads };
  const waits = [...(repo?.problem ? [repo.problem] : []), ...waitsOf(thread)].flatMap((wait) =>
    [
      ...wrap(wait.text, columns - LABEL_COLUMNS, wait.needsPerson ? "warn" : "plain").slice(0, 3),
      ...(wait.hint ? wrap(wait.hint, columns - LABEL_COLUMNS, "dim") : []),
    ].map((line, i) => (i === 0 ? labelled("waiting", line) : [gap(LABEL_COLUMNS), ...line])),
  );
  const description = thread.description ? [span(thread.description, "dim")] : [];
  return [joined([titleLine(thread), description]), [], ...factLines(thread, options), ...waits, []];
}

export interface PreviewWindow {
  lines: Line[];
  /** The scroll that was asked for, kept within the content. */
  scroll: number;
  position: string;
}

/** With no transcript to show, the diff stands in: as last recorded, since a moving cursor changes nothing. */
export function shownKind(state: State): PreviewKind {
  const thread = cursorThread(state);
  if (!thread || state.previewKind !== "transcript") return state.previewKind;
  const isReadable = thread.id === state.setting.currentId || thread.id in state.transcripts;
  return isReadable && thread.harness !== "shell" ? "transcript" : "recorded diff";
}

/** What the preview shows now, below the detail and its own heading. */
export function previewWindow(state: State): PreviewWindow {
  const thread = cursorThread(state);
  if (!thread) return { lines: [], scroll: 0, position: "" };
  const { columns, rows } = layout(state).detail;
  const size = { columns, rows: Math.max(0, rows - detailLines(state, thread, columns).length - 1) };
  const kind = shownKind(state);
  if (kind === "transcript") return transcriptWindow(state, thread, size);
  if (kind === "demo") return { lines: narrated(state, size), scroll: 0, position: "" };

  const { preview } = state;
  if (preview?.threadId !== thread.id || preview.kind !== kind)
    return remark(kind === "recorded diff" ? "" : "loading…", size);
  const { content } = preview;
  const all = "diff" in content ? content.diff : content.paragraphs(columns);
  const scroll = clamp(state.previewScroll, 0, all.length - size.rows);
  const shown = all.slice(scroll, scroll + size.rows);
  return {
    // Nothing past a few screen widths can show, and a minified file's line may be megabytes long.
    lines: shown.map((line) => (typeof line === "string" ? diffLine(line.slice(0, columns * 8)) : line)),
    scroll,
    position: all.length > size.rows ? `${scroll + shown.length}/${all.length}` : "",
  };
}

export function narrated({ narration }: State, size: Size): Line[] {
  const lines = narration?.(size.columns) ?? [];
  return lines.slice(Math.max(0, lines.length - size.rows));
}

// Further back than this is the reader's job.
const TAIL_ROWS = 500;

const abridgements = new WeakMap<TranscriptEntry, TranscriptEntry>();

/** kiki's briefing would fill the preview of every new thread. */
function abridged(entry: TranscriptEntry): TranscriptEntry {
  const end = entry.speaker === "kiki" ? entry.text.indexOf("\n\n") : -1;
  if (end < 0) return entry;
  const short = abridgements.get(entry) ?? { ...entry, text: `${entry.text.slice(0, end)} … (T shows all)` };
  abridgements.set(entry, short);
  return short;
}

function transcriptWindow(state: State, thread: ThreadSummary, size: Size): PreviewWindow {
  const entries = state.transcripts[thread.id];
  if (!entries?.length) return remark(entries ? "nothing said yet" : "loading…", size);
  const back = clamp(-state.previewScroll, 0, TAIL_ROWS);
  const tail = new Scroll(entries.slice(-TAIL_ROWS - size.rows).map(abridged), {
    ...size,
    rows: size.rows + back,
  }).lines(null);
  const scroll = Math.min(0, size.rows - tail.length);
  return { lines: tail.slice(0, size.rows), scroll, position: scroll ? `↑${-scroll}` : "" };
}

function remark(text: string, size: Size): PreviewWindow {
  return { lines: wrap(`\n${text}`, size.columns, "dim").slice(0, size.rows), scroll: 0, position: "" };
}
