// Finds and edits keys in TOML text. The parser does all the reading: a statement is the shortest
// run of lines that it accepts.
import { parse } from "smol-toml";

type Table = Record<string, unknown>;

interface Statement {
  /** The full path, with the section's. */
  path: string[];
  section: string[];
  isHeader: boolean;
  /** Its lines, counted from 0, without `end`. */
  start: number;
  end: number;
}

export const isTable = (value: unknown): value is Table =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);

export function tryParse(toml: string): Table | undefined {
  try {
    return parse(toml);
  } catch {
    return undefined;
  }
}

/** A value as it is written after `=`. */
export function tomlValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(tomlValue).join(", ")}]`;
  if (!isTable(value)) return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
  const pairs = Object.entries(value).map(
    ([key, inner]) => `${/^[\w-]+$/.test(key) ? key : tomlValue(key)} = ${tomlValue(inner)}`,
  );
  return `{ ${pairs.join(", ")} }`;
}

const startsWith = (path: string[], prefix: string[]) => prefix.every((part, at) => path[at] === part);

function onlyPath(value: unknown): string[] {
  const [entry] = isTable(value) ? Object.entries(value) : [];
  return entry ? [entry[0], ...onlyPath(entry[1])] : [];
}

/** The text before the first `mark` that is not inside a string. */
function before(mark: string, toml: string, completion = ""): string {
  for (let at = toml.indexOf(mark); at >= 0; at = toml.indexOf(mark, at + 1)) {
    if (tryParse(toml.slice(0, at) + completion)) return toml.slice(0, at);
  }
  return toml;
}

function statements(lines: string[]): Statement[] {
  const found: Statement[] = [];
  let section: string[] = [];
  let start = 0;
  for (const [at, line] of lines.entries()) {
    const mayEnd = at === start || /[\]}]|"""|'''/.test(line);
    const toml = mayEnd ? lines.slice(start, at + 1).join("") : "";
    const parsed = mayEnd && tryParse(toml);
    if (!parsed) continue;
    const isHeader = toml.trimStart().startsWith("[");
    if (isHeader) section = onlyPath(parsed);
    if (Object.keys(parsed).length > 0) {
      const path = isHeader ? section : [...section, ...onlyPath(parse(`${before("=", toml, "=0")}=0`))];
      found.push({ path, section, isHeader, start, end: at + 1 });
    }
    start = at + 1;
  }
  return found;
}

const splitLines = (toml: string) => toml.split(/(?<=\n)/).filter(Boolean);

/** Gives, for a key's path, the line (from 1) that sets it. */
export function lineFinder(toml: string): (path: string[]) => number | undefined {
  let all: Statement[] | undefined;
  return (path) => {
    all ??= statements(splitLines(toml));
    const found = all.find((it) => startsWith(it.path, path) || (!it.isHeader && startsWith(path, it.path)));
    return found && found.start + 1;
  };
}

function withValue(holder: unknown, [head, ...rest]: string[], value: unknown): unknown {
  if (head === undefined) return value;
  const { [head]: old, ...others } = isTable(holder) ? holder : {};
  const inner = withValue(old, rest, value);
  return inner === undefined ? others : { ...others, [head]: inner };
}

/** Sets a key, or removes it when `value` is undefined. Comments and every other line stay as they are. */
export function editToml(toml: string, path: string[], value: unknown): string {
  const newline = toml.includes("\r\n") ? "\r\n" : "\n";
  const lines = splitLines(toml === "" || toml.endsWith("\n") ? toml : toml + newline);
  const all = statements(lines);

  const holder = all.find((it) => !it.isHeader && startsWith(path, it.path));
  if (holder) {
    const old = lines.slice(holder.start, holder.end).join("");
    const key = before("=", old, "=0");
    const comment = old.slice(before("#", old).trimEnd().length);
    const oldValue = parse(`value ${old.slice(key.length)}`).value;
    const next = withValue(oldValue, path.slice(holder.path.length), value);
    const line = next === undefined ? comment.trimStart() : `${key}= ${tomlValue(next)}${comment}`;
    lines.splice(holder.start, holder.end - holder.start, line);
    return lines.join("");
  }
  if (value === undefined) return toml;

  // A key goes after the last one of its own table, however that table was opened.
  const table = path.slice(0, -1);
  const assignment = (depth: number) => `${path.slice(depth).join(".")} = ${tomlValue(value)}${newline}`;
  const sibling = all.findLast((it) => startsWith(it.path, table) && startsWith(table, it.section));
  if (sibling) lines.splice(sibling.end, 0, assignment(sibling.section.length));
  else
    lines.push(
      lines.at(-1)?.trim() ? newline : "",
      `[${table.join(".")}]${newline}`,
      assignment(table.length),
    );
  return lines.join("");
}
