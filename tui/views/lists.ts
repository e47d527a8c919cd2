import type { ThreadSummary } from "../../lib/model/summary.ts";
import { isOpen } from "../../lib/model/thread.ts";
import { age, cascadeBadge, marks, nameTone, stateBadge, waitsForPerson } from "../../lib/view/badges.ts";
import {
  bold,
  clip,
  fit,
  gap,
  joined,
  type Line,
  lineWidth,
  type Span,
  span,
  spread,
} from "../../lib/view/line.ts";
import type { Layout, List } from "../layout.ts";
import { type Row, threadsOf } from "../rows.ts";
import type { Canvas } from "../screen/canvas.ts";
import type { Section, State } from "../state.ts";

// With this much room, the stack spells out the agent's state beside its glyph.
const WIDE_COLUMNS = 44;
const WORD_COLUMNS = "finished".length;
const AGE_COLUMNS = "23h59m".length;

export function drawLists(canvas: Canvas, state: State, { lists }: Layout): void {
  drawList(canvas, state, "stack", lists.stack);
  drawList(canvas, state, "activity", lists.activity);
}

function drawList(canvas: Canvas, state: State, section: Section, { area, headingY, rows }: List): void {
  const columns = area.columns - 2;
  const focused = state.section === section;
  const top = state.tops[section];
  const shown = rows.slice(top, top + area.rows);
  const above = threadsOf(rows.slice(0, top)).length;
  const below = threadsOf(rows.slice(top + area.rows)).length;
  const more = [above && `${above} above`, below && `${below} below`].filter(Boolean).join(" · ");
  const heading = bold(section.toUpperCase(), focused ? "accent" : "dim");
  canvas.put(1, headingY, [spread([heading], [span(more, "faint")], columns)]);

  const markColumns = Math.max(2, ...threadsOf(shown).map((thread) => lineWidth(rowMarks(thread, columns))));
  const lines = shown.map((row): Line => {
    if (row.kind !== "thread") return [gap(), ...clip(scaffold(state, row), columns)];
    const isCursor = focused && row.thread.id === state.cursorId;
    const cursor = span(isCursor ? "▸ " : "  ", "accent");
    const content =
      section === "stack"
        ? spread(
            stackName(state, row, columns),
            [cursor, ...stackStates(row.thread, columns, markColumns)],
            columns,
          )
        : activityLine(state, row.thread, cursor, columns);
    const line = [gap(), ...content, gap()];
    return isCursor ? line.map((part) => ({ ...part, mark: "cursor" })) : line;
  });
  canvas.put(0, area.y, lines);
}

function scaffold(state: State, row: Exclude<Row, { kind: "thread" }>): Line {
  if (row.kind === "spacer") return [span(row.rails, "faint")];
  const repo = state.allRepos ? [bold(row.repo.name), gap(2)] : [];
  return [span("● ", "dim"), ...repo, span(row.repo.trunk ?? "(no trunk)", "dim")];
}

function name(state: State, thread: ThreadSummary): Span {
  return (thread.id === state.setting.currentId ? bold : span)(thread.name, nameTone(thread));
}

function stackName(state: State, { thread, rails }: Extract<Row, { kind: "thread" }>, columns: number): Line {
  // In a very bushy tree the rails give way, not the name.
  const room = Math.floor(columns / 4);
  const shown = rails.length > room ? `…${rails.slice(1 - room)}` : rails;
  const tone =
    thread.cascade === "conflicted" ? "bad" : thread.id === state.setting.currentId ? "accent" : "dim";
  return [span(shown, "faint"), span("●─", tone), name(state, thread)];
}

function stateWord(thread: ThreadSummary): string {
  const { glyph, word } = stateBadge(thread);
  if (thread.lifecycle === "Active") return word;
  return glyph === "!" ? "repair" : !isOpen(thread) ? "closed" : word === "Creating" ? "creating" : "closing";
}

function rowMarks(thread: ThreadSummary, columns: number): Line {
  const merged = thread.merged && columns >= WIDE_COLUMNS ? [span("merged", "accent")] : [];
  return joined([marks(thread), merged, waitsForPerson(thread) ? [span("◆", "warn")] : []], gap());
}

function stackStates(thread: ThreadSummary, columns: number, markColumns: number): Line {
  const cascade = cascadeBadge(thread);
  const { glyph, tone } = stateBadge(thread);
  const wide = columns >= WIDE_COLUMNS;
  return [
    span((isOpen(thread) ? cascade.glyph : "").padEnd(wide ? 4 : 3), cascade.tone),
    span(wide ? `${glyph} ${stateWord(thread).padEnd(WORD_COLUMNS)}  ` : `${glyph} `, tone),
    ...fit(rowMarks(thread, columns), markColumns),
  ];
}

const SHORT_WORDS: Record<string, string> = {
  working: "wrk",
  finished: "done",
  blocked: "blk",
  exited: "exit",
};

function activityLine(state: State, thread: ThreadSummary, cursor: Span, columns: number): Line {
  const { glyph, tone } = stateBadge(thread);
  const word = stateWord(thread);
  const shown = columns > 32 ? word.padEnd(WORD_COLUMNS) : (SHORT_WORDS[word] ?? word).padEnd(4);
  const since = span(age(thread.lastActivity, state.now).padStart(AGE_COLUMNS), "dim");
  const repo = state.allRepos ? [span(` ${thread.repo}`, "faint")] : [];
  const right = [cursor, span(shown, tone), since];
  return spread([span(`${glyph} `, tone), name(state, thread), ...repo], right, columns);
}
