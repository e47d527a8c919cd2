import { existsSync, type FSWatcher, watch } from "node:fs";
import { dirname, join } from "node:path";
import { textOf } from "../../adapters/workspace/untracked.ts";
import type { Backlog } from "../../model/cascade/intent.ts";
import { singleFlight } from "../../model/single-flight.ts";
import type { ThreadContext } from "../controller-contract.ts";

const SETTLE_MS = 200;
const MARKER = /^(<{7,}|>{7,})( |$)/m;

/** A person may edit the markers away and run no jj. While a conflict stands, that is seen and recorded. */
export async function watchResolution(
  context: ThreadContext,
  backlog: () => Promise<Backlog>,
  record: () => Promise<unknown>,
) {
  const { world, threadId } = context;
  let watched: { intentId: string; watchers: FSWatcher[] } | undefined;
  let timer: NodeJS.Timeout | undefined;

  const follow = singleFlight(async () => {
    const { conflict } = await backlog();
    if (conflict?.id === watched?.intentId) return;
    for (const watcher of watched?.watchers ?? []) watcher.close();
    clearTimeout(timer);
    watched = undefined;
    if (!conflict) return;

    const { workspace } = await context.thread();
    const files = conflict.report.conflicts;
    const look = () => {
      clearTimeout(timer);
      timer = setTimeout(() => {
        if (files.some((path) => MARKER.test(textOf(workspace, path)))) return;
        record().catch((error) => world.log("recording a resolution", error));
      }, SETTLE_MS).unref();
    };
    const folders = [...new Set(files.map((path) => dirname(join(workspace, path))))].filter(existsSync);
    const watchers = folders.map((folder) =>
      watch(folder, { persistent: false }, look).on("error", () => {}),
    );
    watched = { intentId: conflict.id, watchers };
    look();
  });

  world.on("intents.changed", follow, threadId);
  await follow();
}
