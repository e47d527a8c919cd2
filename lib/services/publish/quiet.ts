import { loadConfig } from "../../config/load.ts";
import type { World } from "../world.ts";

/** With `autorename.enabled`, has each thread described once its head and its agent have been still for a while. */
export function watchForQuiet(world: World): void {
  const waiting = new Map<string, { seen: string; timer?: NodeJS.Timeout }>();
  world.on("summaries", async ({ repoId, repo, threads }) => {
    const env = (await world.coordinator.environment()) ?? undefined;
    const { enabled, idle_ms } = loadConfig({ home: world.home, repo, env }).config.autorename;
    for (const { id, lifecycle, head, agent } of threads) {
      const seen = `${head} ${agent}`;
      const wanted = enabled && lifecycle === "Active" && agent !== "working" && agent !== "blocked";
      if (wanted && waiting.get(id)?.seen === seen) continue;
      clearTimeout(waiting.get(id)?.timer);
      waiting.delete(id);
      if (!wanted) continue;
      const describe = () =>
        world
          .controller({ repoId, id })
          .describeIfQuiet()
          .catch((error) => world.log("describing a thread", error));
      waiting.set(id, { seen, timer: setTimeout(describe, idle_ms) });
    }
  });
}
