import type { ThreadSummary } from "../lib/model/summary.ts";
import { isOpen } from "../lib/model/thread.ts";
import { needsPerson } from "../lib/view/badges.ts";
import { EMPTY_FIELD, fieldText } from "./field.ts";
import { layout } from "./layout.ts";
import { previewWindow } from "./preview.ts";
import { Scroll, seek } from "./reader.ts";
import { cursorRepo, cursorThread, inScope, listedRows, threadsOf } from "./rows.ts";
import { clamp } from "./screen/canvas.ts";
import type { PreviewKind, Reader, State, Step } from "./state.ts";
import { withRemark } from "./toasts.ts";

/** One row of a keymap. The handling, the `?` card and the ribbon all come from it. */
export interface Binding {
  keys: string[];
  /** The keys as they are shown, if not simply the first. */
  label?: string;
  help: string;
  /** Its word in the ribbon, if it has a place there. */
  ribbon?: string;
  applies?(state: State): boolean;
  run(state: State, key: string): Step;
}

type ThreadBinding = Omit<Binding, "applies" | "run"> & {
  applies?(thread: ThreadSummary): boolean;
  run(state: State, thread: ThreadSummary): Step;
};

function onThread({ applies, run, ...binding }: ThreadBinding): Binding {
  return {
    ...binding,
    applies(state) {
      const thread = cursorThread(state);
      return thread !== undefined && (applies?.(thread) ?? true);
    },
    run(state) {
      const thread = cursorThread(state);
      return thread ? run(state, thread) : [state];
    },
  };
}

const keepsTranscript = (thread: ThreadSummary) => thread.harness !== "shell";
const hasCursor = (state: State) => state.cursorId !== null;

function asks(key: string, type: "publish" | "close" | "interrupt", help: string): Binding {
  return onThread({
    keys: [key],
    help,
    ribbon: type,
    applies: isOpen,
    run: (state, thread) => [state, { type, thread }],
  });
}

export function moveCursor(state: State, by: number): State {
  const threads = threadsOf(listedRows(state)[state.section]);
  const index = threads.findIndex((thread) => thread.id === state.cursorId);
  return { ...state, cursorId: threads[clamp(index + by, 0, threads.length - 1)]?.id ?? null };
}

export function scrollPreview(state: State, by: number): State {
  return {
    ...state,
    previewScroll: previewWindow({ ...state, previewScroll: state.previewScroll + by }).scroll,
  };
}

/** How far a key scrolls a window of `rows`. */
export function scrollBy(key: string, rows: number): number | undefined {
  const page = Math.max(1, rows - 1);
  const half = Math.ceil(rows / 2);
  const distances: Record<string, number> = { j: 1, down: 1, k: -1, up: -1, J: 1, K: -1 };
  return { ...distances, "page-down": page, "page-up": -page, "ctrl-d": half, "ctrl-u": -half }[key];
}

export function showPreview(state: State, previewKind: PreviewKind): State {
  return { ...state, previewOn: true, previewKind, previewScroll: 0, preview: null };
}

export function openReader(state: State, threadId: string): State {
  return { ...state, reader: { threadId, top: null, query: EMPTY_FIELD, typing: false, found: null } };
}

function newThread(state: State, follows: string | null): Step {
  const { defaultHarness: harness, defaultSidebar: sidebar } = state.setting;
  const repoId = cursorRepo(state)?.id ?? state.setting.repoId;
  const fields = { name: EMPTY_FIELD, prompt: EMPTY_FIELD, follows, harness, sidebar };
  return [{ ...state, dialog: { kind: "new", repoId, focus: "name", ...fields } }];
}

/** A toast may name a thread that a filter or the scope hides, so those give way. */
function jumpToNeed(state: State): Step {
  const everywhere = { ...state, filter: EMPTY_FIELD, allRepos: true };
  const threads = threadsOf(listedRows(everywhere)[state.section]);
  const after = threads.findIndex((thread) => thread.id === state.cursorId) + 1;
  const next = [...threads.slice(after), ...threads.slice(0, after)].find(needsPerson);
  if (!next) return [withRemark(state, "no thread needs you")];
  const toasts = state.toasts.filter(({ key }) => key !== next.id);
  return [{ ...everywhere, toasts, allRepos: state.allRepos || !inScope(state, next), cursorId: next.id }];
}

const HELP: Binding = {
  keys: ["?"],
  help: "these keys",
  run: (state) => [{ ...state, dialog: { kind: "help", top: 0 } }],
};

const NAVIGATION: Binding[] = [
  {
    keys: ["j", "k", "down", "up"],
    label: "j k ↑ ↓",
    help: "move",
    applies: hasCursor,
    run: (state, key) => [moveCursor(state, scrollBy(key, 1) ?? 0)],
  },
  {
    keys: ["g", "G", "home", "end"],
    label: "g G",
    help: "first, last",
    applies: hasCursor,
    run: (state, key) => [moveCursor(state, ["g", "home"].includes(key) ? -Infinity : Infinity)],
  },
  {
    keys: ["tab", "shift-tab"],
    help: "the other section",
    applies: hasCursor,
    run: (state) => [{ ...state, section: state.section === "stack" ? "activity" : "stack" }],
  },
  onThread({
    keys: ["enter"],
    label: "⏎",
    help: "switch to thread",
    ribbon: "switch",
    applies: isOpen,
    run: (state, thread) => [state, { type: "switch", thread }],
  }),
];

const SIDEBAR: Binding[] = [
  ...NAVIGATION,
  HELP,
  { keys: ["q", "esc"], help: "back to the agent", run: (state) => [state, { type: "quit" }] },
];

const OVERLAY: Binding[] = [
  ...NAVIGATION,
  onThread({
    keys: ["r"],
    help: "reopen the thread",
    ribbon: "reopen",
    applies: (thread) => thread.lifecycle === "Closed",
    run: (state, thread) => [state, { type: "reopen", thread }],
  }),
  { keys: ["n"], help: "new thread", ribbon: "new", run: (state) => newThread(state, null) },
  onThread({
    keys: ["N"],
    help: "new child of this thread",
    ribbon: "child",
    applies: isOpen,
    run: (state, thread) => newThread(state, thread.id),
  }),
  onThread({
    keys: ["d"],
    help: "preview the diff",
    ribbon: "diff",
    run: (state) => [showPreview(state, "diff")],
  }),
  onThread({
    keys: ["t"],
    help: "preview the transcript",
    ribbon: "transcript",
    applies: keepsTranscript,
    run: (state, thread) => [state, { type: "read", thread, full: false }],
  }),
  onThread({
    keys: ["T"],
    help: "read the whole transcript",
    applies: keepsTranscript,
    run: (state, thread) => [state, { type: "read", thread, full: true }],
  }),
  onThread({ keys: ["c"], help: "preview PR comments", run: (state) => [showPreview(state, "comments")] }),
  onThread({
    keys: ["space"],
    help: "preview on or off",
    run: (state) => [{ ...state, previewOn: !state.previewOn }],
  }),
  {
    keys: ["J", "K", "page-down", "page-up", "ctrl-d", "ctrl-u"],
    label: "J K PgDn",
    help: "scroll the preview",
    applies: (state) => hasCursor(state) && state.previewOn,
    run: (state, key) => [scrollPreview(state, scrollBy(key, previewWindow(state).lines.length) ?? 0)],
  },
  onThread({
    keys: ["s"],
    help: "send the agent a message",
    ribbon: "send",
    applies: isOpen,
    run: (state, thread) => [{ ...state, dialog: { kind: "send", thread, text: EMPTY_FIELD } }],
  }),
  asks("p", "publish", "publish, once approved"),
  asks("x", "close", "close, once approved"),
  asks("i", "interrupt", "interrupt, once approved"),
  { keys: ["!"], help: "next that needs you", run: jumpToNeed },
  {
    keys: ["/"],
    help: "filter by name",
    ribbon: "filter",
    applies: (state) => hasCursor(state) || fieldText(state.filter) !== "",
    run: (state) => [{ ...state, filtering: true }],
  },
  { keys: ["a"], help: "show closed threads", run: (state) => [{ ...state, showClosed: !state.showClosed }] },
  { keys: ["R"], help: "show every repo", run: (state) => [{ ...state, allRepos: !state.allRepos }] },
  {
    keys: ["A"],
    help: "plans that wait",
    run: (state) => [{ ...state, dialog: { kind: "plans", index: 0 } }],
  },
  { keys: ["D"], help: "deliveries", ribbon: "deliveries", run: (state) => [state, { type: "deliveries" }] },
  HELP,
  {
    keys: ["q", "esc"],
    label: "q esc",
    help: "back, or leave",
    run: (state) =>
      fieldText(state.filter) ? [{ ...state, filter: EMPTY_FIELD }] : [state, { type: "quit" }],
  },
];

export function readerScroll(state: State, reader: Reader): Scroll {
  return new Scroll(state.transcripts[reader.threadId] ?? [], layout(state).body);
}

function inReader(
  change: (reader: Reader, scroll: Scroll, key: string, state: State) => Reader,
): Binding["run"] {
  return (state, key) => [
    { ...state, reader: state.reader && change(state.reader, readerScroll(state, state.reader), key, state) },
  ];
}

const BACK: Binding = {
  keys: ["q", "esc"],
  help: "back",
  ribbon: "back",
  run: (state) => [{ ...state, reader: null, view: null }],
};

const READER: Binding[] = [
  {
    keys: ["j", "k", "down", "up", "page-down", "page-up", "ctrl-d", "ctrl-u", "space"],
    label: "j k PgDn",
    help: "scroll",
    ribbon: "scroll",
    run: inReader((reader, scroll, key, state) => {
      const by = scrollBy(key === "space" ? "page-down" : key, layout(state).body.rows) ?? 0;
      return { ...reader, top: scroll.move(reader.top, by) };
    }),
  },
  {
    keys: ["g", "G", "home", "end"],
    label: "g G",
    help: "the start; the end, and stay there",
    ribbon: "start, end",
    run: inReader((reader, scroll, key) => ({
      ...reader,
      top: ["g", "home"].includes(key) ? scroll.move({ index: 0, row: 0 }, 0) : null,
    })),
  },
  {
    keys: ["/"],
    help: "search",
    ribbon: "search",
    run: inReader((reader) => ({ ...reader, query: EMPTY_FIELD, typing: true, found: null })),
  },
  {
    keys: ["n", "N"],
    label: "n N",
    help: "older match, newer match",
    ribbon: "older, newer match",
    applies: (state) => state.reader?.found !== null,
    run: inReader((reader, scroll, key) => seek(reader, scroll, key === "n" ? "older" : "newer")),
  },
  HELP,
  BACK,
];

/** The bindings that apply beneath any card. */
export function keymap(state: State): Binding[] {
  const main = state.setting.surface === "sidebar" ? SIDEBAR : OVERLAY;
  const bindings = state.view ? [HELP, BACK] : state.reader ? READER : main;
  return bindings.filter((binding) => binding.applies?.(state) ?? true);
}
