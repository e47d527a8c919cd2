import xterm from "@xterm/headless";
import fc from "fast-check";
import { expect, test } from "vitest";
import { span } from "../../lib/view/line.ts";
import { THEMES } from "../../lib/view/theme.ts";
import { drawField, EMPTY_FIELD, edit, fieldText } from "../../tui/field.ts";
import { Canvas } from "../../tui/screen/canvas.ts";
import { inputSplitter } from "../../tui/screen/input.ts";
import { Screen } from "../../tui/screen/screen.ts";

const size = { columns: 24, rows: 4 };

function frame(strokes) {
  const canvas = new Canvas(size);
  for (const { x, y, text, tone } of strokes) canvas.put(x, y, [[span(text, tone)]]);
  return canvas;
}

async function cellsAfter(bytes: string) {
  const terminal = new xterm.Terminal({ cols: size.columns, rows: size.rows, allowProposedApi: true });
  await new Promise<void>((resolve) => terminal.write(`\x1b[?7l${bytes}`, resolve));
  return Array.from({ length: size.rows }, (_, y) =>
    Array.from({ length: size.columns }, (_, x) => {
      const cell = terminal.buffer.active.getLine(y)!.getCell(x)!;
      return cell.getChars().trim() && `${cell.getChars()} ${cell.getFgColor()}`;
    }),
  );
}

test("only the cells that changed are written", () => {
  const screen = new Screen(THEMES["soft-dark"]);
  const at = (text) => frame([{ x: 2, y: 1, text }]);
  screen.render(at("working 34s"));
  expect(screen.render(at("working 34s"))).toBe("");
  expect(screen.render(at("working 35s"))).toBe("\x1b[?2026h\x1b[?25l\x1b[2;12H\x1b[0m5\x1b[0m\x1b[?2026l");
});

test("any frames, one after another, leave what the last would draw alone", async () => {
  const pieces = fc.constantFrom(
    "a",
    " ",
    "語",
    "e\u0301",
    "👍",
    "👩‍👩‍👧",
    "❤️",
    "\x1b[2J",
    "\r\n",
    "\u0301",
    "─",
  );
  const stroke = fc.record({
    x: fc.nat(26),
    y: fc.nat(4),
    text: fc.string({ unit: pieces, maxLength: 20 }),
    tone: fc.constantFrom("plain", "good"),
  });
  const frames = fc.array(fc.array(stroke), { minLength: 2, maxLength: 4 });
  const property = fc.asyncProperty(frames, async (all) => {
    const screen = new Screen(THEMES["soft-dark"]);
    const stepwise = all.map((strokes) => screen.render(frame(strokes))).join("");
    const atOnce = new Screen(THEMES["soft-dark"]).render(frame(all.at(-1)));
    expect(await cellsAfter(stepwise)).toEqual(await cellsAfter(atOnce));
  });
  await fc.assert(property, { seed: 5, numRuns: 200 });
});

test("a paste is never read as keys, wherever the terminal cuts it", () => {
  const sent = "j\x1b[200~x\r\x1b[Aq\x1b[201~\x1b[B";
  // A lone esc at the end of a read is the key, so a cut after one cannot be told from it.
  for (const cut of [...sent].map((_, i) => i).filter((i) => i !== 2 && i !== sent.length - 2)) {
    const got: string[] = [];
    const take = inputSplitter({
      keys: (text) => got.push(text),
      paste: (text) => got.push(`paste ${text}`),
    });
    take(sent.slice(0, cut));
    take(sent.slice(cut));
    expect(got).toEqual(["j", "paste x\n\x1b[Aq", "\x1b[B"]);
  }
});

test("a field edits by whole characters, and keeps its caret in view", () => {
  const typed = (field, ...keys) => keys.reduce((each, key) => edit(each, { type: "key", key }), field);
  const field = edit(EMPTY_FIELD, { type: "paste", text: "one 👩‍👩‍👧 e\u0301" });
  expect(fieldText(typed(field, "left", "left", "backspace", "語"))).toBe("one 語 e\u0301");
  expect(fieldText(typed(field, "ctrl-w", "home", "delete"))).toBe("ne 👩‍👩‍👧 ");
  const { lines, caret } = drawField({ before: "a\nb\ncdefg", after: "h" }, 4, 2);
  expect([lines.map(([{ text }]) => text), caret]).toEqual([["cdef", "gh"], { x: 1, y: 1 }]);
});
