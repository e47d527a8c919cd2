import { existsSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { replaceFile } from "../adapters/replace-file.ts";
import { errorData, KikiError } from "../model/errors.ts";
import { badValue, parseLayer, typedValue, unknownKey } from "./layer.ts";
import { readConfigText } from "./load.ts";
import { isConfigKey, isPersonal, type Layer } from "./schema.ts";
import { editToml, tryParse } from "./toml.ts";

const EDIT_HINT = "correct it with `kk config edit`";

/** Whole or not at all, and through a symlink, as a dotfiles folder has. */
function saveFile(file: string, contents: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const target = existsSync(file) ? realpathSync(file) : file;
  replaceFile(target, contents, statSync(target, { throwIfNoEntry: false })?.mode ?? 0o666);
}

function valueToSave(layer: Layer, key: string, typed: string): unknown {
  if (!isConfigKey(key)) throw new KikiError("usage", unknownKey(key), "`kk config show` lists the keys");
  if (layer === "committed" && isPersonal(key)) {
    throw new KikiError("usage", `${key} cannot come from .kiki.toml`, "leave out --committed");
  }
  const value = typedValue(key, typed);
  if (value === undefined) throw new KikiError("usage", badValue(key, typed), `see \`kk config set --help\``);
  return value;
}

/** Sets a key to a value as typed, or with no value removes it. Tells whether the file changed. */
export function saveSetting(
  { layer, file }: { layer: Layer; file: string },
  key: string,
  typed?: string,
): boolean {
  const value = typed === undefined ? undefined : valueToSave(layer, key, typed);
  let before: string;
  try {
    before = readConfigText(file);
  } catch (error) {
    throw new KikiError("failed", `${file}: ${errorData(error).message}`, EDIT_HINT);
  }
  const after = tryParse(before) && editToml(before, key.split("."), value);
  if (after === undefined || !tryParse(after)) {
    const { errors, warnings } = parseLayer(file, before);
    throw new KikiError(
      "failed",
      (errors[0] ?? warnings[0])?.message ?? `${file} has no place for ${key}`,
      EDIT_HINT,
    );
  }
  if (after === before && !isConfigKey(key))
    throw new KikiError("usage", unknownKey(key), "`kk config show` lists the keys");
  if (after !== before) saveFile(file, after);
  return after !== before;
}
