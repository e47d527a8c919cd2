import { eastAsianWidth } from "get-east-asian-width";

/** What a terminal draws as one character, and the columns that it takes. */
export interface Grapheme {
  text: string;
  width: number;
}

// ASCII, Latin letters and kiki's own glyphs: one code unit and one column each, in every terminal.
const SIMPLE = /^[ -~\u00a0-\u00ac\u00ae-\u024f\u2010-\u2027←-↻⇄⏎─-◯✓✗]*$/;

// Past this, a pile of combining marks only costs time and smears over the rows around it.
const MAX_GRAPHEME_LENGTH = 32;
// Intl.Segmenter slows with the length of its input, so long text is fed to it in pieces.
const PIECE_LENGTH = 256;

let unicode: { segmenter: Intl.Segmenter; visible: RegExp; emoji: RegExp } | undefined;

/** Built on first use: they take longer than the whole of `kk ls`. */
function unicodeTables() {
  unicode ??= {
    segmenter: new Intl.Segmenter("en"),
    visible: /[^\p{Default_Ignorable_Code_Point}\p{Cc}\p{Cf}\p{Mn}\p{Me}\p{Cs}]/gu,
    emoji: /\p{Emoji_Presentation}|\p{Emoji}\ufe0f|\p{Extended_Pictographic}\u200d/u,
  };
  return unicode;
}

export function isSimple(text: string): boolean {
  return SIMPLE.test(text);
}

function clusterWidth(cluster: string): number {
  if (isSimple(cluster)) return 1;
  const { visible, emoji } = unicodeTables();
  if (emoji.test(cluster)) return 2;
  // Spacing marks take a column of their own; the jamo of one Hangul syllable do not.
  const drawn = cluster.normalize("NFC").match(visible) ?? [];
  return drawn.reduce((sum, character) => sum + eastAsianWidth(character.codePointAt(0) ?? 0), 0);
}

/** Lazy, so a caller that wants one screenful of a very long line pays for no more. Skips what has no width. */
export function* graphemes(text: string): Generator<Grapheme> {
  let start = 0;
  while (start < text.length) {
    const piece = text.slice(start, start + PIECE_LENGTH);
    const clusters = isSimple(piece)
      ? [...piece]
      : Array.from(unicodeTables().segmenter.segment(piece), (part) => part.segment);
    // The last two may be halves of a cluster, or of a surrogate pair, that the next piece completes.
    if (start + piece.length < text.length && clusters.length > 2) clusters.length -= 2;
    for (const cluster of clusters) {
      start += cluster.length;
      const kept = cluster.length > MAX_GRAPHEME_LENGTH ? ([...cluster][0] ?? "") : cluster;
      const width = clusterWidth(kept);
      if (width > 0) yield { text: kept, width };
    }
  }
}

export function textWidth(text: string): number {
  if (isSimple(text)) return text.length;
  let width = 0;
  for (const grapheme of graphemes(text)) width += grapheme.width;
  return width;
}

/** The longest start of `text` that fits in `columns`, and whether that is all of it. */
export function takeColumns(text: string, columns: number): Grapheme & { whole: boolean } {
  const room = Math.max(0, columns);
  if (isSimple(text.slice(0, room + 1))) {
    const taken = text.slice(0, room);
    return { text: taken, width: taken.length, whole: text.length <= room };
  }
  const taken = { text: "", width: 0, whole: true };
  for (const grapheme of graphemes(text)) {
    if (taken.width + grapheme.width > room) return { ...taken, whole: false };
    taken.text += grapheme.text;
    taken.width += grapheme.width;
  }
  return taken;
}
