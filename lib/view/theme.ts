import { clip, type Line, type Span, type Tone } from "./line.ts";

export type ThemeName = "soft-dark" | "soft-light" | "high-contrast";

/** The SGR parameters of each tone and background. */
export type Theme = Record<Tone | NonNullable<Span["mark"]>, string>;

const ink = (index: number) => `38;5;${index}`;

export const THEMES: Record<ThemeName, Theme> = {
  "soft-dark": {
    plain: "",
    dim: ink(247),
    faint: ink(242),
    accent: ink(183),
    info: ink(110),
    good: ink(114),
    warn: ink(179),
    bad: ink(203),
    cursor: "48;5;237",
    match: `48;5;179;${ink(16)}`,
  },
  "soft-light": {
    plain: "",
    dim: ink(241),
    faint: ink(246),
    accent: ink(91),
    info: ink(25),
    good: ink(28),
    warn: ink(130),
    bad: ink(160),
    cursor: "48;5;254",
    match: `48;5;222;${ink(16)}`,
  },
  // The terminal's own colours, in bold, and nothing greyed out.
  "high-contrast": {
    plain: "",
    dim: "",
    faint: "",
    accent: "1;35",
    info: "1;36",
    good: "1;32",
    warn: "1;33",
    bad: "1;31",
    cursor: "39;7",
    match: "1;4;7",
  },
};

/** For printed output, which must read on any background. */
const TERMINAL_COLORS: Theme = {
  ...THEMES["high-contrast"],
  dim: "2",
  faint: "2",
  accent: "35",
  info: "36",
  good: "32",
  warn: "33",
  bad: "31",
};

export const NO_COLORS: Theme = {
  ...THEMES["high-contrast"],
  accent: "",
  info: "",
  good: "",
  warn: "",
  bad: "",
  cursor: "7",
};

export function styleOf(part: Span, theme: Theme): string {
  return [part.bold && "1", theme[part.tone], part.mark && theme[part.mark]].filter(Boolean).join(";");
}

/** Lines as text to print, each ending in a newline. With `columns`, longer lines are shortened. */
export function paint(lines: Line[], options: { color: boolean; columns?: number | undefined }): string {
  let output = "";
  for (const line of lines) {
    for (const part of options.columns ? clip(line, options.columns) : line) {
      const style = options.color && styleOf(part, TERMINAL_COLORS);
      output += style ? `\x1b[${style}m${part.text}\x1b[0m` : part.text;
    }
    output += "\n";
  }
  return output;
}
