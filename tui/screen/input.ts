/** A key is the character itself, or a name: enter, esc, tab, space, up, page-down, ctrl-c and so on. */
export type Input =
  | { type: "key"; key: string }
  | { type: "paste"; text: string }
  | { type: "click"; x: number; y: number }
  | { type: "wheel"; by: number; x: number; y: number };

const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are escape sequences
const SEQUENCES = /\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|\x1b\r|[^\x1b]+|\x1b/gs;
// biome-ignore lint/suspicious/noControlCharactersInRegex: an escape sequence that is cut short
const UNFINISHED = /\x1b\[[0-?]*$/;

/**
 * Cuts what a terminal sends into pastes and whole sequences. terminal-kit knows no pastes, and would
 * read a sequence that is unknown or split as separate keys, each of which may be a command here.
 */
export function inputSplitter(emit: { keys(text: string): void; paste(text: string): void }) {
  let held = "";
  let pasted: string[] | null = null;

  return (chunk: string): void => {
    let rest = held + chunk;
    held = "";
    while (rest) {
      const marker = pasted ? PASTE_END : PASTE_START;
      const at = rest.indexOf(marker);
      let text = at < 0 ? rest : rest.slice(0, at);
      rest = at < 0 ? "" : rest.slice(at + marker.length);
      if (at < 0) {
        held = pasted ? text.slice(1 - PASTE_END.length) : (UNFINISHED.exec(text)?.[0] ?? "");
        text = text.slice(0, text.length - held.length);
      }
      if (pasted) pasted.push(text);
      else for (const sequence of text.match(SEQUENCES) ?? []) emit.keys(sequence);
      if (at < 0) return;
      // Terminals send a pasted newline as a carriage return.
      if (pasted) emit.paste(pasted.join("").replace(/\r\n?/g, "\n"));
      pasted = pasted ? null : [];
    }
  };
}
