import type { IBufferCell } from "@xterm/headless";
import type { Terminal } from "./terminal.ts";

const [FONT, WIDTH, HEIGHT, MARGIN] = [15, 9, 20, 16];
const [INK, PAPER] = ["#d8dae0", "#191b20"];
const ANSI = ["#191b20", "#e06c75", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#d8dae0"];
const FONTS = "ui-monospace,SFMono-Regular,Menlo,Consolas,'DejaVu Sans Mono',monospace";

// Fonts leave gaps between rows, so lines are drawn: each from the cell's middle to these sides.
const LINES = { "─": "lr", "│": "ud", "├": "udr", "┤": "udl", "┬": "lrd", "┴": "lru", "┼": "lrud" };
const CORNERS = { "╭": "rd", "╮": "ld", "╰": "ru", "╯": "lu" };
const SIDES = { l: [0, 0.5], r: [1, 0.5], u: [0.5, 0], d: [0.5, 1] };

function colour(value: number, isRgb: boolean): string {
  if (isRgb) return `#${value.toString(16).padStart(6, "0")}`;
  if (value < 16) return ANSI[value % 8];
  const level = (step: number) => (step ? 55 + 40 * step : 0);
  const cube = [36, 6, 1].map((place) => level(Math.floor((value - 16) / place) % 6));
  return `rgb(${value < 232 ? cube : Array(3).fill(8 + 10 * (value - 232))})`;
}

function colours(cell: IBufferCell): [ink: string, paper: string] {
  const ink = cell.isFgDefault()
    ? cell.isDim()
      ? "#8a8f98"
      : INK
    : colour(cell.getFgColor(), cell.isFgRGB());
  const paper = cell.isBgDefault() ? PAPER : colour(cell.getBgColor(), cell.isBgRGB());
  return cell.isInverse() ? [paper, ink] : [ink, paper];
}

const escaped = (text: string) => text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);

/** What the terminal shows, as SVG. */
export function picture({ xterm }: Terminal): string {
  const buffer = xterm.buffer.active;
  const papers: { x: number; y: number; cells: number; paper: string }[] = [];
  const words: { x: number; y: number; text: string; style: string }[] = [];
  const paths: Record<string, string> = {};

  for (let y = 0; y < xterm.rows; y++) {
    for (let x = 0; x < xterm.cols; x++) {
      const cell = buffer.getLine(buffer.baseY + y)!.getCell(x)!;
      const [ink, paper] = colours(cell);
      const run = papers.at(-1);
      if (run?.y === y && run.x + run.cells === x && run.paper === paper) run.cells++;
      else if (paper !== PAPER) papers.push({ x, y, cells: 1, paper });

      const text = cell.getChars().trim();
      const at = ([dx, dy]: number[]) => `${(x + dx) * WIDTH} ${(y + dy) * HEIGHT}`;
      const middle = at([0.5, 0.5]);
      const ends = [...(LINES[text] ?? CORNERS[text] ?? "")].map((side) => at(SIDES[side]));
      const straight = ends
        .map((end, i) => (i === 1 ? `L${end}` : i ? `M${middle}L${end}` : `M${end}`))
        .join("");
      if (ends.length > 0) {
        paths[ink] = (paths[ink] ?? "") + (text in CORNERS ? `M${ends[0]}Q${middle} ${ends[1]}` : straight);
        continue;
      }
      const style = `fill="${ink}"${cell.isBold() ? ' font-weight="bold"' : ""}`;
      const word = words.at(-1);
      const goesOn = word?.y === y && word.x + word.text.length === x && word.style === style;
      if (text && goesOn && /^[!-~]+$/.test(word.text + text)) word.text += text;
      else if (text) words.push({ x, y, text, style });
    }
  }

  const [width, height] = [xterm.cols * WIDTH + 2 * MARGIN, xterm.rows * HEIGHT + 2 * MARGIN];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">`,
    "<title>A screen of kiki in a terminal</title>",
    `<rect width="${width}" height="${height}" rx="10" fill="${PAPER}"/>`,
    `<g transform="translate(${MARGIN} ${MARGIN})" font-family="${FONTS}" font-size="${FONT}">`,
    ...papers.map(
      ({ x, y, cells, paper }) =>
        `<path d="M${x * WIDTH} ${y * HEIGHT}h${cells * WIDTH}v${HEIGHT}h${-cells * WIDTH}z" fill="${paper}"/>`,
    ),
    ...Object.entries(paths).map(
      ([ink, path]) => `<path d="${path}" fill="none" stroke="${ink}" stroke-width="1.2"/>`,
    ),
    ...words.map(
      ({ x, y, text, style }) =>
        `<text x="${x * WIDTH}" y="${y * HEIGHT + FONT}" ${style}>${escaped(text)}</text>`,
    ),
    "</g></svg>\n",
  ].join("\n");
}
