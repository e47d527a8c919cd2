import { PassThrough } from "node:stream";
import terminalKit from "terminal-kit";
import type { Size } from "./canvas.ts";
import { type Input, inputSplitter } from "./input.ts";

export interface Terminal {
  size(): Size;
  write(bytes: string): void;
  /** Takes over the screen and the keyboard. */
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

// Bracketed paste on and line wrap off, and back.
const ENTER_MODES = "\x1b[?2004h\x1b[?7l";
const LEAVE_MODES = "\x1b[?2004l\x1b[?7h\x1b[?1006l";
const SIGNALS = ["SIGHUP", "SIGINT", "SIGTERM", "SIGQUIT"] as const;
const WHEEL_ROWS = 3;
const KEY_NAMES: Record<string, string> = { " ": "space", ESCAPE: "esc", KP_ENTER: "enter" };

export function openTerminal(options: { mouse: boolean }, events: TerminalEvents): Terminal {
  const { stdin, stdout } = process;
  const keys = new PassThrough();
  // Every terminal that tmux runs in speaks xterm's sequences, so no time goes on detection.
  const term = terminalKit.createTerminal({ stdin: keys, stdout, appId: "xterm-256color", appName: "xterm" });
  let entered = false;
  let decoded: Input[] = [];

  term.on("key", (name: string, _names: string[], data: { isCharacter: boolean }) => {
    const key = KEY_NAMES[name] ?? (data.isCharacter ? name : name.toLowerCase().replaceAll("_", "-"));
    decoded.push({ type: "key", key });
  });
  term.on("mouse", (name: string, data: { x: number; y: number }) => {
    const at = { x: data.x - 1, y: data.y - 1 };
    if (name === "MOUSE_LEFT_BUTTON_PRESSED") decoded.push({ type: "click", ...at });
    if (name === "MOUSE_WHEEL_UP") decoded.push({ type: "wheel", by: -WHEEL_ROWS, ...at });
    if (name === "MOUSE_WHEEL_DOWN") decoded.push({ type: "wheel", by: WHEEL_ROWS, ...at });
  });

  const onData = inputSplitter({
    keys(text) {
      decoded = [];
      keys.emit("data", Buffer.from(text));
      // A sequence that terminal-kit does not know comes out as esc and some letters.
      if (text.startsWith("\x1b") && decoded.length > 1) return;
      for (const input of decoded) events.input(input);
    },
    paste: (text) => events.input({ type: "paste", text }),
  });

  // Writes to a terminal that has gone fail, here and on the way out.
  stdin.on("error", events.hangUp);
  stdout.on("error", events.hangUp);

  const listen = (how: "on" | "off") => {
    stdin[how]("data", onData);
    stdin[how]("end", events.hangUp);
    stdout[how]("resize", events.resize);
    process[how]("exit", leave);
    for (const signal of SIGNALS) process[how](signal, events.hangUp);
  };

  function enter() {
    entered = true;
    stdin.setRawMode(true).setEncoding("utf8").resume();
    listen("on");
    term.alternateScreenBuffer(true);
    term.grabInput(options.mouse ? { mouse: "button" } : true);
    stdout.write(ENTER_MODES);
  }

  function leave() {
    if (!entered) return;
    entered = false;
    listen("off");
    term.grabInput(false);
    stdout.write(LEAVE_MODES);
    term.styleReset();
    term.hideCursor(false);
    term.alternateScreenBuffer(false);
    stdin.setRawMode(false).pause();
  }

  return {
    size: () => ({ columns: stdout.columns, rows: stdout.rows }),
    write: (bytes) => void stdout.write(bytes),
    enter,
    leave,
  };
}
