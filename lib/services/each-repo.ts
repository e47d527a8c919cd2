import type { Repo } from "../model/repo.ts";
import type { World } from "./world.ts";

/** Keeps one `Kept` for each registered repo, from the actor's start. Gives the way to look one up. */
export function eachRepo<Kept extends { stop?(): void }>(world: World, make: (repo: Repo) => Kept) {
  const kept = new Map<string, Kept>();
  const ensure = (repo: Repo) => {
    const found = kept.get(repo.id) ?? make(repo);
    kept.set(repo.id, found);
    return found;
  };
  const follow = async () => {
    const repos = await world.userDb.repos();
    for (const [id, each] of kept) {
      if (repos.some((repo) => repo.id === id)) continue;
      each.stop?.();
      kept.delete(id);
    }
    repos.forEach(ensure);
  };
  world.on("repos.changed", follow);
  follow().catch((error) => world.log("listing repos", error));
  return {
    of: async (repoId: string) => kept.get(repoId) ?? ensure(await world.repo(repoId)),
    /** Without waiting, for events, whose order matters. */
    known: (repoId: string | null) => kept.get(repoId ?? ""),
    all: () => [...kept.values()],
  };
}
