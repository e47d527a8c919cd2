import { PassThrough } from "node:stream";
import terminalKit from "terminal-kit";
import { type Input, inputSplitter } from "./input.ts";

const WHEEL_ROWS = 3;
const KEY_NAMES: Record<string, string> = { " ": "space", ESCAPE: "esc", KP_ENTER: "enter" };

export interface Keyboard {
  /** Takes what the terminal sent. */
  feed(chunk: string): void;
  /** Asks the terminal to report the mouse, or to stop. */
  grab(on: boolean): void;
}

export function openKeyboard(mouse: boolean, onInput: (input: Input) => void): Keyboard {
  const keys = new PassThrough();
  // Every terminal that tmux runs in speaks xterm's sequences, so no time goes on detection.
  const term = terminalKit.createTerminal({
    stdin: keys,
    stdout: process.stdout,
    appId: "xterm-256color",
    appName: "xterm",
  });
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

  return {
    feed: inputSplitter({
      keys(text) {
        decoded = [];
        keys.emit("data", Buffer.from(text));
        // A sequence that terminal-kit does not know comes out as esc and some letters.
        if (text.startsWith("\x1b") && decoded.length > 1) return;
        for (const input of decoded) onInput(input);
      },
      paste: (text) => onInput({ type: "paste", text }),
    }),
    grab: (on) => term.grabInput(on && mouse ? { mouse: "button" } : on),
  };
}
