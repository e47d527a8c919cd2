import type { TranscriptEntry } from "../lib/model/transcript/entry.ts";
import { updateDialog } from "./dialogs.ts";
import { EMPTY_FIELD, edit } from "./field.ts";
import { keymap, moveCursor, readerScroll, scrollPreview } from "./keymap.ts";
import { layout } from "./layout.ts";
import { seek } from "./reader.ts";
import { listedRows, threadsOf } from "./rows.ts";
import { clamp, contains } from "./screen/canvas.ts";
import type { Input } from "./screen/input.ts";
import type { Event, Reader, State, Step } from "./state.ts";
import { announce, announceCatchUp } from "./toasts.ts";
import { placeToasts } from "./views/toasts.ts";

const SECTIONS = ["stack", "activity"] as const;

export function update(before: State, event: Event, now: number): Step {
  const state = { ...before, now, toasts: before.toasts.filter((toast) => toast.until > now) };
  const [next, effect] = apply(state, event);
  const settled = settle(next, before);
  return effect ? [settled, effect] : [settled];
}

function apply(state: State, event: Event): Step {
  switch (event.type) {
    case "change":
      return [event.change(state)];
    case "summaries":
      return [announce({ ...state, repos: event.repos, threads: event.threads }, state.threads)];
    case "caught-up":
      return [announceCatchUp(state, event.threadId, event.to)];
    case "entries":
      return [addEntries(state, event.threadId, event.entries)];
    default:
      return handle(state, event);
  }
}

/** Entries come newest page first, then as they are said, and again after a reconnection. */
function addEntries(state: State, threadId: string, entries: TranscriptEntry[]): State {
  const known = state.transcripts[threadId] ?? [];
  const older = entries.filter(({ id }) => id < (known[0]?.id ?? 0));
  const newer = entries.filter(({ id }) => id > (known.at(-1)?.id ?? 0));
  const transcripts = { ...state.transcripts, [threadId]: older.concat(known, newer) };
  if (state.reader?.threadId !== threadId) return { ...state, transcripts };
  const { top, found } = state.reader;
  const reader = {
    ...state.reader,
    top: top && { ...top, index: top.index + older.length },
    found: found === null ? null : found + older.length,
  };
  return { ...state, transcripts, reader };
}

function handle(state: State, input: Input): Step {
  const key = input.type === "key" ? input.key : "";
  if (key === "ctrl-l") return [state, { type: "redraw" }];
  if (input.type === "click") {
    const hit = placeToasts(state).find(({ area }) => contains(area, input));
    if (hit) return [{ ...state, toasts: state.toasts.filter((toast) => toast !== hit.toast) }];
  }
  if (state.dialog) return updateDialog(state, state.dialog, input);
  if (key === "ctrl-c") return [state, { type: "quit" }];
  if (input.type === "click" || input.type === "wheel") return [point(state, input)];
  if (state.reader?.typing) return [{ ...state, reader: typeQuery(state, state.reader, input, key) }];
  if (state.filtering) return [typeFilter(state, input, key)];
  return (
    keymap(state)
      .find((binding) => binding.keys.includes(key))
      ?.run(state, key) ?? [state]
  );
}

function typeFilter(state: State, input: Input, key: string): State {
  if (key === "esc") return { ...state, filtering: false, filter: EMPTY_FIELD };
  if (key === "enter") return { ...state, filtering: false };
  if (key === "up" || key === "down") return moveCursor(state, key === "up" ? -1 : 1);
  return { ...state, filter: edit(state.filter, input) ?? state.filter };
}

function typeQuery(state: State, reader: Reader, input: Input, key: string): Reader {
  if (key === "esc") return { ...reader, typing: false, query: EMPTY_FIELD };
  if (key === "enter") return seek({ ...reader, typing: false }, readerScroll(state, reader), "older");
  return { ...reader, query: edit(reader.query, input) ?? reader.query };
}

function point(state: State, input: Extract<Input, { x: number }>): State {
  if (state.view) return state;
  if (state.reader) {
    if (input.type === "click") return state;
    const top = readerScroll(state, state.reader).move(state.reader.top, input.by);
    return { ...state, reader: { ...state.reader, top } };
  }
  const { lists, detail } = layout(state);
  if (input.type === "wheel" && contains(detail, input)) return scrollPreview(state, input.by);
  const section = SECTIONS.find((each) => contains(lists[each].area, input));
  if (!section) return state;
  if (input.type === "wheel") return moveCursor({ ...state, section }, Math.sign(input.by));
  const row = lists[section].rows[state.tops[section] + input.y - lists[section].area.y];
  return row?.kind === "thread" ? { ...state, section, cursorId: row.thread.id } : state;
}

/** Keeps the cursor on a thread that is listed, and in view. */
function settle(state: State, before: State): State {
  let { cursorId } = state;
  const threads = threadsOf(listedRows(state)[state.section]);
  if (!threads.some((thread) => thread.id === cursorId)) {
    const was = threadsOf(listedRows(before)[before.section]).findIndex((thread) => thread.id === cursorId);
    const place = state.filter === before.filter ? was : 0;
    const home = threads.find((thread) => was < 0 && thread.id === state.setting.currentId);
    cursorId = (home ?? threads[clamp(place, 0, threads.length - 1)])?.id ?? null;
  }
  const { lists } = layout(state);
  const tops = { ...state.tops };
  for (const section of SECTIONS) {
    const { rows, area } = lists[section];
    if (section === state.section) {
      const index = rows.findIndex((row) => row.kind === "thread" && row.thread.id === cursorId);
      const margin = area.rows > 2 ? 1 : 0;
      tops[section] = clamp(tops[section], index + margin + 1 - area.rows, index - margin);
    }
    tops[section] = clamp(tops[section], 0, rows.length - area.rows);
  }
  return { ...state, cursorId, tops, previewScroll: cursorId === before.cursorId ? state.previewScroll : 0 };
}
