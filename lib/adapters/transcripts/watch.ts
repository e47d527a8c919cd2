import { existsSync, type FSWatcher, watch } from "node:fs";
import { dirname } from "node:path";

/** Calls back when the file may have grown, appeared or been replaced. Returns the way to stop. */
export function watchRecord(path: string, changed: () => void, failed: (error: unknown) => void): () => void {
  let watcher: FSWatcher | undefined;

  function attach(): void {
    const previous = watcher;
    // Until the file exists, the nearest folder that does stands in for it.
    let target = path;
    while (!existsSync(target)) target = dirname(target);
    try {
      watcher = watch(target, { persistent: false }, (event) => {
        if (event === "rename") attach();
        changed();
      }).on("error", failed);
    } catch (error) {
      // With no watches left, say, the record is still read whenever someone asks for it.
      if (existsSync(target)) failed(error);
      else attach();
      return;
    }
    previous?.close();
    let next = path;
    while (target !== path && dirname(next) !== target) next = dirname(next);
    // What was looked for may have come or gone before the watch began.
    if (existsSync(next) !== (target === path)) attach();
  }

  attach();
  return () => watcher?.close();
}
