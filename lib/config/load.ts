import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { errorData, KikiError } from "../model/errors.ts";
import { type ConfigProblem, environmentLayer, type ParsedLayer, parseLayer, problem } from "./layer.ts";
import {
  CONFIG_KEYS,
  type Config,
  type ConfigKey,
  configFrom,
  type Layer,
  SETTINGS,
  valueAt,
} from "./schema.ts";

const MAX_BYTES = 128 * 1024;

export interface ConfigPlace {
  /** KIKI_HOME. */
  home: string;
  repo?: { id: string; root: string } | undefined;
  env?: Record<string, string | undefined> | undefined;
}

export interface LoadedConfig {
  config: Config;
  sources: Record<ConfigKey, Layer>;
  warnings: ConfigProblem[];
  errors: ConfigProblem[];
}

/** The files that apply, weakest first. */
export function configFiles({ home, repo }: ConfigPlace): { layer: Layer; file: string }[] {
  const user = { layer: "user", file: join(home, "config.toml") } as const;
  if (!repo) return [user];
  return [
    { layer: "committed", file: join(repo.root, ".kiki.toml") },
    user,
    { layer: "repo", file: join(home, "repos", repo.id, "config.toml") },
  ];
}

/** A missing file is an empty one. */
export function readConfigText(file: string): string {
  const stat = statSync(file, { throwIfNoEntry: false });
  if (!stat) return "";
  if (!stat.isFile()) throw new Error("not a file");
  if (stat.size > MAX_BYTES) throw new Error(`larger than ${MAX_BYTES / 1024} KiB`);
  return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
}

/** Lets a long-lived process ride out a file that is being edited. */
const lastGood = new Map<string, ParsedLayer["values"]>();

function fileLayer(layer: Layer, file: string): ParsedLayer {
  let parsed: ParsedLayer;
  try {
    parsed = parseLayer(file, readConfigText(file), { committed: layer === "committed" });
  } catch (error) {
    parsed = { values: {}, warnings: [], errors: [problem(file, errorData(error).message)] };
  }
  if (parsed.errors.length === 0) lastGood.set(file, parsed.values);
  return { ...parsed, values: lastGood.get(file) ?? parsed.values };
}

/**
 * Never throws. A broken file is reported in `errors`, and gives the values that this process last
 * read from it whole, or failing that its keys that are sound.
 */
export function loadConfig(place: ConfigPlace): LoadedConfig {
  const layers = [
    ...configFiles(place).map(({ layer, file }) => ({ layer, ...fileLayer(layer, file) })),
    { layer: "environment" as const, ...environmentLayer(place.env ?? {}) },
  ];
  const strongest = (key: ConfigKey) => layers.findLast(({ values }) => key in values);
  const config = configFrom((key) => strongest(key)?.values[key] ?? SETTINGS[key].default);
  const root = config.paths.workspaces_root?.replace(/^~(?=\/|$)/, () => place.env?.HOME ?? homedir());
  if (root) config.paths.workspaces_root = place.repo ? resolve(place.repo.root, root) : root;
  const sources = CONFIG_KEYS.map((key) => [key, strongest(key)?.layer ?? "default"]);
  return {
    config,
    sources: Object.fromEntries(sources),
    warnings: layers.flatMap((layer) => layer.warnings),
    errors: layers.flatMap((layer) => layer.errors),
  };
}

/** For work that should not start on settings other than those that the user wrote. */
export function refuseBrokenConfig({ errors: [first] }: Pick<LoadedConfig, "errors">): void {
  if (first) throw new KikiError("failed", first.message, "correct it, then check with `kk config show`");
}

/** The values in force that run code and came from the committed .kiki.toml: each needs approval. */
export function committedCode({ config, sources }: Pick<LoadedConfig, "config" | "sources">) {
  const keys = CONFIG_KEYS.filter((key) => SETTINGS[key].runsCode && sources[key] === "committed");
  return keys.map((key) => ({ key, value: valueAt(config, key) as string | string[] }));
}
