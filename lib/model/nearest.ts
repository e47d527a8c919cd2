/** Edits between two words, where swapping neighbours counts as one. */
function distance(a: string, b: string): number {
  let [twoBack, oneBack]: [number[], number[]] = [[], Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      row[j] = Math.min(
        (oneBack[j] ?? 0) + 1,
        (row[j - 1] ?? 0) + 1,
        (oneBack[j - 1] ?? 0) + Number(a[i - 1] !== b[j - 1]),
        (swapped ? (twoBack[j - 2] ?? Infinity) : Infinity) + 1,
      );
    }
    [twoBack, oneBack] = [oneBack, row];
  }
  return oneBack[b.length] ?? 0;
}

/** The candidate that a mistyped word most likely meant, if any is close. */
export function nearest<Word extends string>(typed: string, candidates: readonly Word[]): Word | undefined {
  const word = typed.toLowerCase();
  let best: Word | undefined;
  let limit = Math.max(1, Math.floor(word.length / 3)) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) >= limit) continue;
    const edits = distance(word, candidate.toLowerCase());
    if (edits < limit) [best, limit] = [candidate, edits];
  }
  return best;
}
