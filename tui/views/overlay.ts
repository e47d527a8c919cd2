import { counted } from "../../lib/model/text.ts";
import { isOpen } from "../../lib/model/thread.ts";
import { age, cascadeBadge, contextMeter, spelled, stateBadge } from "../../lib/view/badges.ts";
import { bold, clip, gap, joined, type Line, lineWidth, span, spread, wrap } from "../../lib/view/line.ts";
import { highlight } from "../../lib/view/transcript.ts";
import { drawField, type Field, fieldText } from "../field.ts";
import type { Hint } from "../full-view.ts";
import { keymap, readerScroll } from "../keymap.ts";
import { type Layout, layout } from "../layout.ts";
import { detailLines, narrated, previewWindow, shownKind } from "../preview.ts";
import { matches, queryWords } from "../reader.ts";
import { cursorRepo, cursorThread, inScope, threadById } from "../rows.ts";
import { type Area, Canvas } from "../screen/canvas.ts";
import type { Dialog, Reader, State } from "../state.ts";
import { drawCard, hintLine, placeCard } from "./card.ts";
import { cardOf } from "./dialogs.ts";
import { drawLists } from "./lists.ts";
import { RECONNECTING } from "./sidebar.ts";
import { drawToasts } from "./toasts.ts";

const EMPTY_STATE = "no threads — press `n` to create one";
const WHAT_A_THREAD_IS =
  "A thread gives one task its own workspace, tmux session and agent. A child keeps up with its parent.";
const DOT = span(" · ", "faint");

export function drawOverlay(state: State): Canvas {
  const canvas = new Canvas(state.size);
  const places = layout(state);
  const { body } = places;
  canvas.put(1, 0, [header(state, body.columns)]);
  const card = state.dialog && cardOf(state, state.dialog);
  const showsLists = !state.view && !state.reader && (!card || placeCard(state, card).isBeside);

  if (state.view) {
    const { lines, caret } = state.view.draw(body, state.now);
    fill(canvas, body, lines);
    if (caret) canvas.caret = { x: body.x + caret.x, y: body.y + caret.y };
  } else if (state.reader) {
    drawReader(canvas, state, state.reader, body);
  } else if (showsLists) {
    drawLists(canvas, state, places);
    drawDetail(canvas, state, places);
  }

  const y = body.y + body.rows;
  canvas.put(1, y, [[span("─".repeat(body.columns), "faint")], [], footer(state, body.columns)]);
  if (showsLists) canvas.put(places.divider, y, [[span("┴", "faint")]]);
  drawRibbon(canvas, state, y + 1, body.columns);
  // A card covers toasts, so that nothing hides the text of a plan.
  drawToasts(canvas, state);
  if (card) drawCard(canvas, state, card);
  return canvas;
}

function fill(canvas: Canvas, area: Area, lines: Line[]): void {
  const shown = lines.slice(0, area.rows).map((line) => clip(line, area.columns));
  canvas.put(area.x, area.y, shown);
}

const DIALOG_MODES: Partial<Record<Dialog["kind"], string>> = { new: "NEW", send: "SEND", plans: "PLANS" };

function header(state: State, columns: number): Line {
  const beneath = state.view?.mode ?? (state.reader ? "TRANSCRIPT" : state.filtering ? "FILTER" : "NAVIGATE");
  const mode = (state.dialog && DIALOG_MODES[state.dialog.kind]) ?? beneath;
  const thread = state.view ? undefined : threadById(state, state.reader?.threadId ?? state.cursorId);
  const repo = thread?.repo ?? cursorRepo(state)?.name ?? "";
  const left = [bold("kiki", "accent"), DOT, bold(mode), DOT, span(thread ? `${repo}/${thread.name}` : repo)];
  const right = joined([
    state.plans.length > 0 && !state.dialog
      ? [span(`A: ${counted(state.plans.length, "plan waits", "plans wait")}`, "warn")]
      : [],
    state.allRepos ? [span("all repos", "info")] : [],
    state.showClosed ? [span("+closed", "info")] : [],
    [span("?  esc", "dim")],
  ]);
  return spread(left, right, columns);
}

function drawDetail(canvas: Canvas, state: State, { body, divider, detail }: Layout): void {
  canvas.put(divider, body.y, Array(body.rows).fill([span("│", "faint")]));
  const thread = cursorThread(state);
  if (!thread) {
    const [fact, advice = ""] = nothingListed(state);
    const lines = [
      ...wrap(fact, detail.columns),
      [],
      ...wrap(state.narration ? "" : advice, detail.columns, "dim"),
    ];
    fill(canvas, detail, [...lines, ...narrated(state, { ...detail, rows: detail.rows - lines.length })]);
    return;
  }
  const lines = detailLines(state, thread, detail.columns);
  if (state.dialog) {
    // A card that half covers the facts would leave scraps of them around it.
    fill(canvas, detail, lines.slice(0, 1));
    return;
  }
  if (state.previewOn) {
    const preview = previewWindow(state);
    const title = [span("─ ", "faint"), span("preview", "dim"), DOT, span(`${shownKind(state)} `, "dim")];
    const end = preview.position ? [span(` ${preview.position} `, "dim"), span("─", "faint")] : [];
    const rule = "─".repeat(Math.max(0, detail.columns - lineWidth(title) - lineWidth(end)));
    lines.push([...title, span(rule, "faint"), ...end], ...preview.lines);
  }
  fill(canvas, detail, lines);
}

function nothingListed(state: State): [fact: string, advice?: string | undefined] {
  const filter = fieldText(state.filter);
  if (filter) return [`no thread matches "${filter}"`];
  const problem = cursorRepo(state)?.problem;
  if (problem) return [problem.text, problem.hint];
  const closed = state.threads.filter(
    (thread) => inScope(state, thread) && thread.lifecycle === "Closed",
  ).length;
  const elsewhere = state.threads.filter((thread) => !inScope(state, thread) && isOpen(thread)).length;
  const hidden = [
    ...(closed > 0 ? [`\`a\` shows ${counted(closed, "closed thread")}`] : []),
    ...(elsewhere > 0 ? [`\`R\` shows ${counted(elsewhere, "thread")} in other repos`] : []),
  ];
  return [EMPTY_STATE, hidden.join("\n") || WHAT_A_THREAD_IS];
}

function drawReader(canvas: Canvas, state: State, reader: Reader, body: Area): void {
  const scroll = readerScroll(state, reader);
  const words = queryWords(reader);
  const lines = scroll.lines(reader.top).map((line) => highlight(line, words));
  fill(canvas, body, lines.length > 0 ? lines : [[span("nothing said yet", "dim")]]);
}

function drawRibbon(canvas: Canvas, state: State, y: number, columns: number): void {
  if (state.dialog) return;
  const { reader } = state;
  const typed: Field | null = reader
    ? reader.typing
      ? reader.query
      : null
    : state.filtering
      ? state.filter
      : null;
  if (typed) {
    const hints = hintLine([
      ["⏎", reader ? "search" : "keep"],
      ["esc", "clear"],
    ]);
    const { lines, caret } = drawField(typed, columns - lineWidth(hints) - 3);
    canvas.put(1, y, [spread([bold("/", "accent"), ...(lines[0] ?? [])], hints, columns)]);
    canvas.caret = { x: 2 + caret.x, y };
    return;
  }
  const bound = keymap(state).flatMap(({ keys, label, ribbon }): Hint[] =>
    ribbon ? [[label ?? keys[0] ?? "", ribbon]] : [],
  );
  const hints = [...(state.view?.hints() ?? bound)];
  const status = clip(searchStatus(state), Math.floor(columns / 2));
  // Whole hints drop off the end; `?` has them all.
  const room = columns - lineWidth(status) - 1;
  while (hints.length > 0 && lineWidth(hintLine(hints)) > room) hints.pop();
  canvas.put(1, y, [spread(hintLine(hints), status, columns)]);
}

function searchStatus(state: State): Line {
  const { reader } = state;
  const text = state.view ? "" : fieldText(reader ? reader.query : state.filter);
  if (!text) return [];
  if (!reader) return [span(`/${text}`, "warn")];
  const indexes = matches(state.transcripts[reader.threadId] ?? [], queryWords(reader));
  const place = indexes.indexOf(reader.found ?? -1) + 1;
  return [
    span(indexes.length > 0 ? `${place} of ${indexes.length}` : "no match", "warn"),
    gap(2),
    span(`/${text}`),
  ];
}

function footer(state: State, columns: number): Line {
  if (!state.connected) return RECONNECTING;
  const thread = cursorThread(state);
  const repo = cursorRepo(state);
  const names = joined([repo ? [span(repo.name, "dim")] : [], thread ? [bold(thread.name)] : []]);
  const facts = [
    thread ? spelled(isOpen(thread) ? cascadeBadge(thread) : stateBadge(thread)) : [],
    thread?.model ? [span(thread.model, "dim")] : [],
    thread && thread.contextPercent !== null ? contextMeter(thread.contextPercent) : [],
    repo?.lastOperationAt ? [span(`last op ${age(repo.lastOperationAt, state.now)}`, "dim")] : [],
  ];
  // The header has the names too, so they give way first.
  const rest = joined(facts);
  return clip(joined([clip(names, Math.max(16, columns - lineWidth(rest) - 2)), rest]), columns);
}
