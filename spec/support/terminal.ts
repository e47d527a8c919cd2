import xterm from "@xterm/headless";
import { type IPty, spawn } from "node-pty";
import type { RunOptions } from "./processes.ts";
import { until } from "./until.ts";

export type TerminalOptions = Omit<RunOptions, "stdin"> & { cols?: number; rows?: number };

const KEYS = {
  enter: "\r",
  tab: "\t",
  esc: "\x1b",
  space: " ",
  backspace: "\x7f",
  up: "\x1b[A",
  down: "\x1b[B",
  right: "\x1b[C",
  left: "\x1b[D",
  "ctrl-c": "\x03",
  "ctrl-d": "\x04",
};

/** A program in a real pseudo-terminal, read the way a person would see it. */
export class Terminal {
  readonly xterm: xterm.Terminal;
  readonly pty: IPty;
  /** The exit code, once all output is on the screen. */
  readonly exited: Promise<number>;
  exitCode: number | undefined;
  /** Every byte that the program wrote, escape sequences included. */
  raw = "";

  constructor(program: string, args: string[], { cwd, env, cols = 120, rows = 40 }: TerminalOptions) {
    this.xterm = new xterm.Terminal({ cols, rows, allowProposedApi: true, scrollback: 10_000 });
    const defined = Object.entries(env ?? {}).filter(([, value]) => value !== undefined);
    this.pty = spawn(program, args, { cwd, env: Object.fromEntries(defined), cols, rows });
    this.pty.onData((data) => {
      this.raw += data;
      this.xterm.write(data);
    });
    // Programs ask the terminal questions, and wait for its answers.
    this.xterm.onData((data) => this.type(data));
    this.exited = new Promise((resolve) => {
      this.pty.onExit(({ exitCode, signal }) =>
        this.xterm.write("", () => {
          this.exitCode = signal ? 128 + signal : exitCode;
          resolve(this.exitCode);
        }),
      );
    });
  }

  /** The rows in view. */
  screen(): string {
    const buffer = this.xterm.buffer.active;
    const row = (y: number) =>
      buffer
        .getLine(buffer.baseY + y)
        ?.translateToString(true)
        .trimEnd() ?? "";
    return Array.from({ length: this.xterm.rows }, (_, y) => row(y))
      .join("\n")
      .trimEnd();
  }

  /** Everything printed, with the scrollback, and with wrapped lines joined. */
  text(): string {
    const buffer = this.xterm.buffer.active;
    let text = "";
    for (let y = 0; y < buffer.length; y++) {
      const line = buffer.getLine(y)!;
      text += (y === 0 || line.isWrapped ? "" : "\n") + line.translateToString(true);
    }
    return text.trimEnd();
  }

  /** Waits until the text shows, and returns all text. Fails at once if the program ends without it. */
  async waitFor(wanted: string | RegExp, timeoutMs?: number): Promise<string> {
    const shows = () =>
      typeof wanted === "string" ? this.text().includes(wanted) : wanted.test(this.text());
    const what = () => `${wanted} on this screen:\n${this.text()}`;
    await until(() => shows() || this.exitCode !== undefined, { timeoutMs, what });
    if (!shows()) throw new Error(`Exited with ${this.exitCode} while waiting for ${what()}`);
    return this.text();
  }

  type(text: string) {
    if (this.exitCode === undefined) this.pty.write(text);
  }

  /** Each is a name such as "enter" or "down", or else is typed as it is. */
  press(...keys: string[]) {
    for (const key of keys) this.type(KEYS[key] ?? key);
  }

  /** Waits for an unanswered `[y/N]`, answers it, and returns what was shown. */
  async answer(reply = "y"): Promise<string> {
    const shown = await this.waitFor(/\[y\/N\]$/);
    this.type(`${reply}\r`);
    await until(() => this.text() !== shown || this.exitCode !== undefined);
    return shown;
  }

  resize(cols: number, rows: number) {
    this.xterm.resize(cols, rows);
    this.pty.resize(cols, rows);
  }
}
