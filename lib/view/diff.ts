import { bold, expandTabs, type Line, span } from "./line.ts";

/** A git-format diff's lines, without those that only repeat each file's name. */
export function terseDiff(diff: string): string[] {
  return diff
    .replace(/\nindex [^\n]*(\n--- [^\n]*\n\+\+\+ [^\n]*)?/g, "")
    .trimEnd()
    .split("\n");
}

/** One line of a git-format diff. It needs no other, so only the lines on screen are ever coloured. */
export function diffLine(source: string): Line {
  const text = expandTabs(source.replace(/\r$/, ""));
  if (text.startsWith("diff --git ")) return [bold(text, "accent")];
  if (/^(\+\+\+ ("?b\/|\/dev\/null)|--- ("?a\/|\/dev\/null))/.test(text)) return [span(text, "dim")];
  if (text.startsWith("@@")) return [span(text, "info")];
  if (/^\+([<|=>])\1{6,}( |$)/.test(text)) return [bold(text, "warn")];
  if (text.startsWith("+")) return [span(text, "good")];
  if (text.startsWith("-")) return [span(text, "bad")];
  return [span(text, text.startsWith(" ") ? "plain" : "dim")];
}
