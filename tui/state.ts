import type { WaitingPlan } from "../lib/model/approval.ts";
import type { RepoSummary, ThreadSummary } from "../lib/model/summary.ts";
import type { TranscriptEntry } from "../lib/model/transcript/entry.ts";
import type { Line } from "../lib/view/line.ts";
import { EMPTY_FIELD, type Field } from "./field.ts";
import type { FullView } from "./full-view.ts";
import type { Size } from "./screen/canvas.ts";
import type { Input } from "./screen/input.ts";

/** What stays the same for as long as the screen is open. */
export interface Setting {
  surface: "overlay" | "sidebar";
  repoId: string;
  /** The thread that the screen was opened in. */
  currentId: string | null;
  home: string | undefined;
  toastMs: number;
  harnesses: readonly string[];
  defaultHarness: string;
  defaultSidebar: boolean;
}

export type Section = "stack" | "activity";
export type PreviewKind = "transcript" | "diff" | "recorded diff" | "comments" | "demo";

export type Paragraphs = (columns: number) => Line[];

/** A diff stays text, and is coloured a screenful at a time. */
export type PreviewContent = { diff: string[] } | { paragraphs: Paragraphs };

export const DRAFT_FIELDS = ["name", "prompt", "follows", "harness", "sidebar"] as const;

export interface Draft {
  kind: "new";
  repoId: string;
  focus: (typeof DRAFT_FIELDS)[number];
  name: Field;
  prompt: Field;
  /** The parent's id. */
  follows: string | null;
  harness: string;
  sidebar: boolean;
}

export interface Letter {
  kind: "send";
  thread: ThreadSummary;
  text: Field;
}

export type Dialog =
  | Draft
  | Letter
  | { kind: "help"; top: number }
  | { kind: "plans"; index: number }
  /** `waiting`: the plan was there before this screen asked, and stays unless it is declined. */
  | { kind: "approval"; plan: WaitingPlan; verb: string; waiting: boolean; top: number }
  | { kind: "busy"; task: number; title: string; step: string }
  /** `back` is the form whose text would otherwise be lost. */
  | { kind: "notice"; title: string; text: string; hint: string; top: number; back: Dialog | null };

/** A line of a transcript: the entry's place in the list, and a row of its wrapped text. */
export interface Place {
  index: number;
  row: number;
}

export interface Reader {
  threadId: string;
  /** The first line shown. Null stays at the end as entries arrive. */
  top: Place | null;
  query: Field;
  typing: boolean;
  /** The index of the match that was last shown. */
  found: number | null;
}

export interface Toast {
  /** A newer toast with the same key replaces it. */
  key: string;
  lines: Line[];
  until: number;
}

export interface State {
  setting: Setting;
  size: Size;
  now: number;
  connected: boolean;
  repos: RepoSummary[];
  threads: ThreadSummary[];
  plans: WaitingPlan[];
  section: Section;
  cursorId: string | null;
  tops: Record<Section, number>;
  showClosed: boolean;
  allRepos: boolean;
  filter: Field;
  filtering: boolean;
  previewOn: boolean;
  previewKind: PreviewKind;
  /** Rows scrolled from where the preview starts: the top of a diff, the end of a transcript. */
  previewScroll: number;
  preview: { threadId: string; kind: PreviewKind; content: PreviewContent } | null;
  /** What `kk demo` has to say. */
  narration: Paragraphs | null;
  /** By thread id. A thread is here only once its transcript may be read. */
  transcripts: Record<string, TranscriptEntry[]>;
  reader: Reader | null;
  view: FullView | null;
  dialog: Dialog | null;
  toasts: Toast[];
  /** By thread id, the change that last brought it up to date while this screen was open, and when. */
  caughtUp: Record<string, { cause: string; at: number }>;
}

export type Event =
  | Input
  | { type: "summaries"; repos: RepoSummary[]; threads: ThreadSummary[] }
  | { type: "caught-up"; threadId: string; to: string }
  | { type: "entries"; threadId: string; entries: TranscriptEntry[] }
  /** The outcome of an effect. */
  | { type: "change"; change: (state: State) => State };

export type Answer = "approve" | "decline" | "later";

export type Effect =
  | { type: "quit" | "redraw" | "deliveries" }
  | { type: "switch" | "publish" | "close" | "interrupt" | "reopen"; thread: ThreadSummary }
  | { type: "read"; thread: ThreadSummary; full: boolean }
  | { type: "create"; draft: Draft }
  | { type: "send"; letter: Letter }
  | { type: "review"; plan: WaitingPlan }
  | { type: "answer"; answer: Answer };

/** The next state, and what is still to be done. */
export type Step = [State, Effect?];

export function initialState(setting: Setting, size: Size, now: number): State {
  return {
    setting,
    size,
    now,
    connected: true,
    repos: [],
    threads: [],
    plans: [],
    section: "stack",
    cursorId: setting.currentId,
    tops: { stack: 0, activity: 0 },
    showClosed: false,
    allRepos: false,
    filter: EMPTY_FIELD,
    filtering: false,
    previewOn: true,
    previewKind: "transcript",
    previewScroll: 0,
    preview: null,
    narration: null,
    transcripts: {},
    reader: null,
    view: null,
    dialog: null,
    toasts: [],
    caughtUp: {},
  };
}
