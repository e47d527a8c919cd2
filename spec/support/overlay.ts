import { appendFileSync } from "node:fs";
import type { Folder } from "./folder.ts";
import type { Terminal } from "./terminal.ts";
import { until } from "./until.ts";

type Wanted = string | RegExp;

const holds = (screen: string, wanted: Wanted) =>
  typeof wanted === "string" ? screen.includes(wanted) : wanted.test(screen);

/** A terminal that shows the overlay or the sidebar. Each step waits for what it should bring about. */
export function driven(terminal: Terminal) {
  // A frame may arrive in pieces, and only a whole one counts.
  const isWhole = () => !terminal.xterm.modes.synchronizedOutputMode;
  const waitUntil = (wanted: Wanted[], present: boolean) =>
    until(() => isWhole() && wanted.every((each) => holds(terminal.screen(), each) === present), {
      what: () =>
        `${wanted.join(" and ")} to ${present ? "show on" : "leave"} this screen:\n${terminal.screen()}`,
    });
  return Object.assign(terminal, {
    shows: (...wanted: Wanted[]) => waitUntil(wanted, true),
    lacks: (...wanted: Wanted[]) => waitUntil(wanted, false),
    async key(key: string, ...wanted: Wanted[]) {
      terminal.press(key);
      await waitUntil(wanted, true);
    },
    /** Presses a key that takes something off the screen. */
    async keyRemoves(key: string, wanted: Wanted) {
      await waitUntil([wanted], true);
      terminal.press(key);
      await waitUntil([wanted], false);
    },
    paste: (text: string) => terminal.type(`\x1b[200~${text}\x1b[201~`),
    /** Button 0 is the left one; 64 and 65 turn the wheel up and down. */
    mouse(button: number, on: string) {
      const rows = terminal.screen().split("\n");
      const y = rows.findIndex((row) => row.includes(on));
      if (y < 0) throw new Error(`No ${on} on this screen:\n${terminal.screen()}`);
      terminal.type(`\x1b[<${button};${rows[y].indexOf(on) + 1};${y + 1}M`);
    },
  });
}

export async function openOverlay(folder: Folder, options = {}) {
  const ui = driven(folder.kkTerminal({ cols: 120, rows: 30, ...options }));
  await ui.shows("kiki · NAVIGATE");
  return ui;
}

/** The row of the STACK, or of the ACTIVITY list, on which the cursor is. */
export const inStack = (name: string) => new RegExp(`●─${name} +▸`);
export const inActivity = (name: string) => new RegExp(`^ \\S ${name} +▸`, "m");

/** Where the real Claude Code keeps this thread's conversation, once it has begun. */
export async function recordOf(thread: Folder) {
  const folder = `${thread.box.home}/.claude/projects/${thread.path.replace(/[^a-zA-Z0-9]/g, "-")}`;
  const path = await until(() => thread.sh(`ls -t '${folder}'/*.jsonl | head -1`));
  return { path, append: (lines: string) => appendFileSync(path, lines) };
}
