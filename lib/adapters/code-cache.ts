import type * as Fs from "node:fs";
import type * as Vm from "node:vm";

// Bundled `import`s of built-ins copy every lazy getter, which costs milliseconds.
const fs: typeof Fs = require("node:fs");
const vm: typeof Vm = require("node:vm");

/** A cache is replaced by one that is this much larger. */
const WORTH_SAVING = 1.02;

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

/** Runs a bundle through V8's code cache. `saveCache` adds the functions that have been compiled since. */
export function loadBundle<Exports>(name: string) {
  const filename = `${__dirname}/${name}.cjs`;
  const folder = cacheFolder();
  const cache = `${folder}/${name}-${KIKI_BUILD}-${process.version}`;
  const cachedData = attempt(() => fs.readFileSync(cache));
  const source = `(function (module, exports, require, __dirname, __filename) {${fs.readFileSync(filename, "utf8")}\n})`;
  const script = new vm.Script(source, { filename, cachedData });
  const cachedBytes = cachedData && !script.cachedDataRejected ? cachedData.length : 0;
  const saveCache = () =>
    attempt(() => {
      const data = script.createCachedData();
      if (data.length < cachedBytes * WORTH_SAVING) return;
      const draft = `${cache}.${process.pid}-${Math.random()}`;
      fs.mkdirSync(folder, { recursive: true });
      fs.writeFileSync(draft, data);
      fs.renameSync(draft, cache);
    });
  const loaded = { exports: {} };
  script.runInThisContext()(loaded, loaded.exports, require, __dirname, filename);
  return { exports: loaded.exports as Exports, wasCached: cachedBytes > 0, saveCache };
}
