#!/usr/bin/env node
// The `kk` executable. Starting fast is its only job: it loads just the invoked command's bundle,
// through V8's code cache.
import { loadBundle } from "../lib/adapters/code-cache.ts";

/** The names of the files in cli/commands, from the build. */
declare const KIKI_COMMANDS: string[];

type Bundle = { run(argv: string[], withAll?: () => Promise<void>): Promise<void> };

function bundleFor(argv: string[]): string {
  if (argv[0] === "completion") return "cli-all";
  const [first = "default", second] = argv;
  return `cli-${[`${first}-${second}`, first].find((name) => KIKI_COMMANDS.includes(name)) ?? "all"}`;
}

function load(name: string): Bundle {
  const { exports, wasCached, saveCache } = loadBundle<Bundle>(name);
  if (!wasCached) process.once("exit", saveCache);
  return exports;
}

const argv = process.argv.slice(2);
const name = bundleFor(argv);
void load(name).run(argv, name === "cli-all" ? undefined : () => load("cli-all").run(argv));
