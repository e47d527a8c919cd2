import { setTimeout as sleep } from "node:timers/promises";
import { emptyTrash } from "../../adapters/workspace/trash.ts";
import { singleFlight } from "../../model/single-flight.ts";
import { eachRepo } from "../each-repo.ts";
import type { World } from "../world.ts";

/** Lets the command that filled it finish first. */
const DELAY_MS = 100;

/** Empties each repo's trash: what is put there, and what an earlier daemon left. */
export function keepTrashEmpty(world: World): void {
  const repos = eachRepo(world, ({ name, root }) => {
    const empty = singleFlight(async () => {
      await sleep(DELAY_MS);
      await emptyTrash(world.run, root).catch((error) => world.log(`emptying the trash of ${name}`, error));
    });
    void empty();
    return { empty, stop() {} };
  });
  world.on("trash.filled", ({ repoId }) => repos.known(repoId)?.empty());
}
