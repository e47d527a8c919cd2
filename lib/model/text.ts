// Control characters, line and paragraph separators, and the marks that reorder text.
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** One line that cannot move the cursor, repaint or reorder a screen. What is dropped stays visible as U+FFFD. */
export function plainText(text: string): string {
  return text.replace(UNSAFE, (character) => ("\t\n\r".includes(character) ? " " : "\ufffd"));
}

export function firstLine(text: string): string {
  return text.split("\n", 1)[0] ?? "";
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

export function shortId(id: string): string {
  return id.slice(0, 8);
}

/** One word for a POSIX shell. */
export function shellQuote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export const shellCommand = (argv: readonly string[]): string => argv.map(shellQuote).join(" ");
