import type { Size } from "./canvas.ts";
import type { Input } from "./input.ts";
import type { Keyboard } from "./keyboard.ts";

export interface Terminal {
  size(): Size;
  write(bytes: string): void;
  /** Takes over the screen at once, and the keyboard after the frame that follows. */
  enter(): void;
  /** Puts everything back. Safe to repeat. */
  leave(): void;
}

export interface TerminalEvents {
  input(input: Input): void;
  resize(): void;
  /** The terminal went away, or the process was told to end. */
  hangUp(): void;
}

// The alternate screen, bracketed paste and no line wrap; then all that undone, with the mouse and the cursor.
const ENTER = "\x1b[?1049h\x1b[?2004h\x1b[?7l";
const LEAVE = "\x1b[0m\x1b[?2004l\x1b[?7h\x1b[?1006l\x1b[?25h\x1b[?1049l";
const SIGNALS = ["SIGHUP", "SIGINT", "SIGTERM", "SIGQUIT"] as const;

export function openTerminal(options: { mouse: boolean }, events: TerminalEvents): Terminal {
  const { stdin, stdout } = process;
  let keyboard: Keyboard | undefined;
  let entered = false;

  // Writes to a terminal that has gone fail, here and on the way out.
  stdin.on("error", events.hangUp);
  stdout.on("error", events.hangUp);

  const listen = (how: "on" | "off") => {
    stdin[how]("end", events.hangUp);
    stdout[how]("resize", events.resize);
    process[how]("exit", leave);
    for (const signal of SIGNALS) process[how](signal, events.hangUp);
  };

  /** terminal-kit takes as long to load as Node does to start. Keys typed meanwhile wait in the terminal. */
  async function grabKeyboard() {
    await new Promise(setImmediate);
    const { openKeyboard } = await import("./keyboard.ts");
    keyboard ??= openKeyboard(options.mouse, events.input);
    if (!entered) return;
    keyboard.grab(true);
    stdin.off("data", keyboard.feed).on("data", keyboard.feed).resume();
  }

  function enter() {
    entered = true;
    listen("on");
    stdin.setRawMode(true).setEncoding("utf8");
    stdout.write(ENTER);
    void grabKeyboard();
  }

  function leave() {
    if (!entered) return;
    entered = false;
    listen("off");
    if (keyboard) stdin.off("data", keyboard.feed);
    keyboard?.grab(false);
    stdout.write(LEAVE);
    stdin.setRawMode(false).pause();
  }

  return {
    size: () => ({ columns: stdout.columns, rows: stdout.rows }),
    write: (bytes) => void stdout.write(bytes),
    enter,
    leave,
  };
}
