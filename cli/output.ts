import type { ErrorData } from "../lib/model/errors.ts";
import { plainText } from "../lib/model/text.ts";
import { bold, clip, type Line, span } from "../lib/view/line.ts";
import { paint } from "../lib/view/theme.ts";

export type Text = string | Line[];

const PROGRESS_AFTER_MS = 1000;
const CLEAR_LINE = "\r\x1b[K";

function render(stream: NodeJS.WriteStream, text: Text, { fit = false } = {}): string {
  if (typeof text === "string") {
    const safe = text.replace(/\r?\n$/, "").split(/\r?\n/);
    return `${safe.map((line) => line.split("\t").map(plainText).join("\t")).join("\n")}\n`;
  }
  const color = Boolean(stream.isTTY) && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  return paint(text, { color, columns: (fit && stream.columns) || undefined });
}

let step: { timer: NodeJS.Timeout; onScreen: boolean } | undefined;

/** Names the step under way. It shows on stderr only once the command has run for a second. */
export function progress(text: string): void {
  endProgress();
  const show = () => {
    const { stderr } = process;
    const line = [span(`… ${text}`, "dim")];
    if (!stderr.isTTY) return void stderr.write(render(stderr, [line]));
    if (step) step.onScreen = true;
    stderr.write(render(stderr, [clip(line, (stderr.columns || 80) - 1)]).trimEnd());
  };
  const timer = setTimeout(show, Math.max(0, PROGRESS_AFTER_MS - process.uptime() * 1000));
  step = { timer, onScreen: false };
}

/** Everything that prints does this itself. Call it before handing the terminal to another program. */
export function endProgress(): void {
  clearTimeout(step?.timer);
  if (step?.onScreen) process.stderr.write(CLEAR_LINE);
  step = undefined;
}

/** To stdout, ending in a newline. Control characters are defused unless `exact`; `fit` clips to the terminal. */
export function print(text: Text, { exact = false, fit = false } = {}): void {
  endProgress();
  process.stdout.write(exact ? `${text}\n` : render(process.stdout, text, { fit }));
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2), { exact: true });
}

/** To stderr: what is not the result. */
export function remark(text: Text): void {
  endProgress();
  process.stderr.write(render(process.stderr, text));
}

export function warn(message: string): void {
  remark([[bold("warning: ", "warn"), span(message)]]);
}

export function showError({ message, hint }: ErrorData): void {
  const [cause = "", ...quoted] = message.trimEnd().split(/\r?\n/);
  remark([
    [bold("error: ", "bad"), span(cause)],
    ...quoted.map((line) => [span(`  ${line}`, "dim")]),
    ...(hint ? [[bold("hint: ", "info"), span(hint)]] : []),
  ]);
}
