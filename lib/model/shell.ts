import { shellQuote } from "./text.ts";

export const shellCommand = (argv: readonly string[]): string => argv.map(shellQuote).join(" ");
