#!/usr/bin/env node
// The `kk` executable. Starting fast is its only job: it loads just the invoked command's bundle,
// through V8's code cache.
import type * as Fs from "node:fs";
import type * as Vm from "node:vm";

// Bundled `import`s of built-ins copy every lazy getter, which costs milliseconds.
const fs: typeof Fs = require("node:fs");
const vm: typeof Vm = require("node:vm");

/** The names of the files in cli/commands, from the build. */
declare const KIKI_COMMANDS: string[];

type Bundle = { run(argv: string[], withAll?: () => Promise<void>): Promise<void> };

function bundleFor(argv: string[]): string {
  if (argv[0] === "completion") return "cli-all";
  const [first = "default", second] = argv;
  return `cli-${[`${first}-${second}`, first].find((name) => KIKI_COMMANDS.includes(name)) ?? "all"}`;
}

/** Beside the bundles; for an install that the user cannot write to, in their own cache. */
function cacheFolder(): string {
  try {
    fs.accessSync(__dirname, fs.constants.W_OK);
    return `${__dirname}/cache`;
  } catch {
    return `${process.env.XDG_CACHE_HOME || `${process.env.HOME}/.cache`}/kiki`;
  }
}

/** The cache only saves time, so no failure to read or write it matters. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

function load(name: string): Bundle {
  const filename = `${__dirname}/${name}.cjs`;
  const folder = cacheFolder();
  const cache = `${folder}/${name}-${KIKI_BUILD}-${process.version}`;
  const cachedData = attempt(() => fs.readFileSync(cache));
  const source = `(function (module, exports, require, __dirname, __filename) {${fs.readFileSync(filename, "utf8")}\n})`;
  const script = new vm.Script(source, { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) {
    // Made at exit, the cache also holds the functions that were compiled lazily.
    process.once("exit", () =>
      attempt(() => {
        fs.mkdirSync(folder, { recursive: true });
        fs.writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
        fs.renameSync(`${cache}.${process.pid}`, cache);
      }),
    );
  }
  const loaded = { exports: {} };
  script.runInThisContext()(loaded, loaded.exports, require, __dirname, filename);
  return loaded.exports as Bundle;
}

const argv = process.argv.slice(2);
const name = bundleFor(argv);
void load(name).run(argv, name === "cli-all" ? undefined : () => load("cli-all").run(argv));
