import { parse, TomlError } from "smol-toml";
import { nearest } from "../model/nearest.ts";
import { firstLine, plainText } from "../model/text.ts";
import { CONFIG_KEYS, type ConfigKey, isConfigKey, isPersonal, SETTINGS, variableFor } from "./schema.ts";
import { isTable, lineFinder, tomlValue, tryParse } from "./toml.ts";

export interface ConfigProblem {
  /** A path, or a variable's name. */
  file: string;
  line: number | undefined;
  key: string | undefined;
  /** One whole line, which names the file, the line and the key. */
  message: string;
}

export interface ParsedLayer {
  values: Partial<Record<ConfigKey, unknown>>;
  warnings: ConfigProblem[];
  errors: ConfigProblem[];
}

export function problem(file: string, cause: string, line?: number, key?: string): ConfigProblem {
  return { file, line, key, message: plainText(`${file}${line ? `:${line}` : ""}: ${cause}`) };
}

export function unknownKey(key: string): string {
  const leaf = (dotted: string) => dotted.slice(dotted.lastIndexOf(".") + 1).toLowerCase();
  const meant = nearest(key, CONFIG_KEYS) ?? CONFIG_KEYS.find((known) => leaf(known) === leaf(key));
  return `unknown key ${key}${meant ? `; did you mean ${meant}?` : ""}`;
}

export const badValue = (key: ConfigKey, shown: string) =>
  `${key} must be ${SETTINGS[key].type.expects}, not ${shown.slice(0, 80)}`;

/** Reads a value as typed on a command line or in a variable. */
export function typedValue(key: ConfigKey, typed: string): unknown {
  const { type } = SETTINGS[key];
  if (type.isText) return type.read(typed);
  return type.read(tryParse(`value = ${type.choices ? typed.toLowerCase() : typed}`)?.value);
}

function* leaves(table: Record<string, unknown>, prefix: string[] = []): Generator<[string[], unknown]> {
  for (const [part, value] of Object.entries(table)) {
    const path = [...prefix, part];
    if (isTable(value) && !isConfigKey(path.join("."))) yield* leaves(value, path);
    else yield [path, value];
  }
}

export function parseLayer(file: string, toml: string, { committed = false } = {}): ParsedLayer {
  const layer: ParsedLayer = { values: {}, warnings: [], errors: [] };
  let table: Record<string, unknown>;
  try {
    // The parser keeps a CR inside a string of several lines, where it would break a shell script.
    table = parse(toml.replaceAll("\r\n", "\n"));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const source = toml.split("\n")[error.line - 1]?.trim().slice(0, 60);
    const cause = firstLine(error.message).replace("Invalid TOML document: ", "");
    return { ...layer, errors: [problem(file, `not valid TOML (${cause}) at: ${source}`, error.line)] };
  }
  const lineOf = lineFinder(toml);
  for (const [path, written] of leaves(table)) {
    const key = path.join(".");
    const here = (cause: string) => problem(file, cause, lineOf(path), key);
    if (!isConfigKey(key)) layer.warnings.push(here(unknownKey(key)));
    else if (committed && isPersonal(key)) layer.warnings.push(here(`${key} is ignored in a committed file`));
    else {
      const value = SETTINGS[key].type.read(written);
      if (value === undefined) layer.errors.push(here(badValue(key, tomlValue(written))));
      else layer.values[key] = value;
    }
  }
  return layer;
}

export function environmentLayer(env: Record<string, string | undefined>): ParsedLayer {
  const layer: ParsedLayer = { values: {}, warnings: [], errors: [] };
  for (const key of CONFIG_KEYS) {
    const typed = env[variableFor(key)];
    if (!typed) continue;
    const value = typedValue(key, typed);
    if (value === undefined)
      layer.errors.push(problem(variableFor(key), badValue(key, typed), undefined, key));
    else layer.values[key] = value;
  }
  return layer;
}
