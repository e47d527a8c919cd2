import { Composer, type CST, isAlias, isMap, isScalar, isSeq, Lexer, LineCounter, Parser } from "yaml";

const MAX_MANIFEST_BYTES = 5 * 1024 * 1024;
export const MAX_BRIEFS = 1000;
const MAX_DEPTH = 64;
const MAX_TOKENS = 1_000_000;
/** What aliases may expand to, in characters and nodes. */
const MAX_EXPANDED_SIZE = 4 * MAX_MANIFEST_BYTES;

const TOO_LARGE = "the manifest is over 5 MB; split the epic into several";
export const TOO_MANY_BRIEFS = "the manifest has more than 1,000 briefs; split the epic into several";

/** A YAML or JSON value that knows its line. A scalar stays as it was typed: `true` is a shell command too. */
export type Value = { line: number; size: number } & (
  | { kind: "nothing" }
  | { kind: "text"; text: string; tag: string | undefined }
  | { kind: "list"; items: Value[] }
  | { kind: "map"; entries: Map<string, Value> }
);

export class Unreadable extends Error {
  constructor(
    readonly line: number,
    message: string,
  ) {
    super(message);
  }
}

/** Reads one YAML or JSON document, with aliases and merge keys resolved. Throws `Unreadable`. */
export function readDocument(source: string): Value {
  if (source.length > MAX_MANIFEST_BYTES) throw new Unreadable(1, TOO_LARGE);
  const text = source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const lines = new LineCounter();
  const lineAt = (offset: number) => lines.linePos(offset).line;
  // yaml's own check for repeated keys takes quadratic time; `locate` does it instead.
  const composed = new Composer({ uniqueKeys: false }).compose(boundedTokens(text, lines), true, text.length);
  const documents = [...composed];
  const error = documents.flatMap((document) => document.errors)[0];
  if (error) {
    const sourceLines = text.trimEnd().split("\n");
    const line = Math.min(lineAt(error.pos[0]), sourceLines.length);
    throw new Unreadable(
      line,
      `not valid YAML or JSON: ${error.message}${syntaxHint(error.code, sourceLines[line - 1])}`,
    );
  }
  const [first, second] = documents.filter(
    ({ contents }) => !(isScalar(contents) && contents.value === null),
  );
  if (second)
    throw new Unreadable(lineAt(second.range[0]), "a second document starts here; a manifest is one");
  return locate(first?.contents, lineAt);
}

function syntaxHint(code: string, line = ""): string {
  if (line.startsWith("```")) return " (remove the Markdown fence)";
  if (/(^|\s)\/[/*]/.test(line)) return " (a comment starts with #)";
  if (line.includes("\u00a0")) return " (the line holds a no-break space)";
  return code === "BLOCK_AS_IMPLICIT_KEY" ? ' (text that holds ": " needs quotes)' : "";
}

/** Parses token by token, so that a manifest past a limit is refused without reading the rest of it. */
function* boundedTokens(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    const refusal = ++count > MAX_TOKENS ? "the manifest has too many entries" : pastLimit(parser.stack);
    if (refusal) throw new Unreadable(lines.linePos(parser.offset).line, refusal);
  }
  yield* parser.end();
}

function pastLimit(open: CST.Token[]): string | undefined {
  if (open.length > MAX_DEPTH) return `the manifest nests more than ${MAX_DEPTH} levels deep`;
  const [, top, list] = open;
  // The parser opens an item for a trailing comma or comment too, hence the one to spare.
  if (!top || !list || !("items" in top) || !("items" in list) || list.items.length <= MAX_BRIEFS + 1) return;
  const key = top.items.at(-1)?.key;
  return key && "source" in key && /^["']?briefs["']?$/i.test(key.source) ? TOO_MANY_BRIEFS : undefined;
}

function locate(root: unknown, lineAt: (offset: number) => number): Value {
  const anchors = new Map<string, Value | "open">();

  function visit(node: unknown, nearLine: number): Value {
    if (!isAlias(node) && !isScalar(node) && !isSeq(node) && !isMap(node)) {
      return { kind: "nothing", line: nearLine, size: 1 };
    }
    const line = node.range ? lineAt(node.range[0]) : nearLine;
    if (isAlias(node)) return { ...anchored(node.source, line), line };
    if (node.anchor) anchors.set(node.anchor, "open");
    let value: Value;
    if (isSeq(node)) {
      const items = node.items.map((item) => visit(item, line));
      value = { kind: "list", items, line, size: sizeOf(items) };
    } else if (isMap(node)) {
      value = mapOf(node.items, line);
    } else if (node.value === null) {
      value = { kind: "nothing", line, size: 1 };
    } else {
      const text = node.source ?? String(node.value);
      const tag = node.tag?.startsWith("!") ? node.tag : undefined;
      value = { kind: "text", text, tag, line, size: text.length + 1 };
    }
    if (value.size > MAX_EXPANDED_SIZE) throw expandsWithoutBound(line);
    if (node.anchor) anchors.set(node.anchor, value);
    return value;
  }

  function anchored(name: string, line: number): Value {
    const value = anchors.get(name);
    if (value === "open") throw expandsWithoutBound(line);
    if (value) return value;
    throw new Unreadable(line, `*${name} names no anchor above it (text that starts with * needs quotes)`);
  }

  let merged = 0;
  function mapOf(pairs: { key: unknown; value: unknown }[], line: number): Value {
    const entries = new Map<string, Value>();
    const inherited: Value[] = [];
    for (const pair of pairs) {
      const key = visit(pair.key, line);
      const value = visit(pair.value, key.line);
      if (key.kind !== "text") continue;
      if (key.text === "<<") inherited.push(...(value.kind === "list" ? value.items : [value]));
      else if (entries.has(key.text)) throw new Unreadable(key.line, `the key "${key.text}" appears twice`);
      else entries.set(key.text, { ...value, line: key.line });
    }
    for (const base of inherited) {
      if (base.kind !== "map") throw new Unreadable(base.line, "<< takes a mapping, or a list of mappings");
      merged += base.entries.size;
      if (merged > MAX_TOKENS) throw expandsWithoutBound(base.line);
      for (const [key, value] of base.entries) if (!entries.has(key)) entries.set(key, value);
    }
    return { kind: "map", entries, line, size: sizeOf([...entries.values()]) };
  }

  return visit(root, 1);
}

const sizeOf = (values: Value[]) => values.reduce((sum, value) => sum + value.size, 1);

const expandsWithoutBound = (line: number) =>
  new Unreadable(line, "the manifest's aliases expand without bound; write the values out");
