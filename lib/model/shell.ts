/** `text` as one word of a POSIX shell command. */
export const shellQuote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

export const shellCommand = (argv: readonly string[]): string => argv.map(shellQuote).join(" ");
