import { KikiError } from "../model/errors.ts";
import type { Repo } from "../model/repo.ts";
import type { ThreadKey } from "../model/thread.ts";
import { threadMirror } from "./thread-mirror.ts";
import type { World } from "./world.ts";

/** An actor's end of the bus. */
export interface Link extends Pick<World, "actor" | "home" | "run" | "emit" | "on" | "log" | "retire"> {
  call(to: string, method: string, args: unknown[]): Promise<unknown>;
}

export const controllerAddress = ({ repoId, id }: ThreadKey) => `controller:${repoId}:${id}`;

export function threadOfAddress(address: string): ThreadKey | null {
  const [kind, repoId, id] = address.split(":");
  return kind === "controller" && repoId && id ? { repoId, id } : null;
}

function remote<Api>(call: (method: string, args: unknown[]) => Promise<unknown>): Api {
  // With a `then`, a proxy that an async function returns would be taken for a promise.
  const get = (_: object, name: string) =>
    name === "then" ? undefined : (...args: unknown[]) => call(name, args);
  return new Proxy({}, { get }) as Api;
}

export function worldOver(link: Link): World {
  const actor = <Api>(address: string) => remote<Api>((method, args) => link.call(address, method, args));
  const transact = threadMirror(link, threadOfAddress(link.actor));
  const database = <Api>(repoId: string) => remote<Api>((name, args) => transact(repoId, name, args));
  const userDb: World["userDb"] = database("");
  const knownRepos = new Map<string, Repo>();
  link.on("repos.changed", () => knownRepos.clear());

  return {
    ...link,
    userDb,
    repoDb: database,
    watcher: actor("watcher"),
    cascade: actor("cascade"),
    coordinator: actor("coordinator"),
    projection: actor("projection"),
    forge: actor("forge"),
    delivery: actor("delivery"),
    jobs: actor("jobs"),
    controller: (thread) => actor(controllerAddress(thread)),
    async repo(repoId) {
      if (!knownRepos.has(repoId)) for (const repo of await userDb.repos()) knownRepos.set(repo.id, repo);
      const repo = knownRepos.get(repoId);
      if (!repo) throw new KikiError("failed", "that repo is no longer registered", "run `kk init` in it");
      return repo;
    },
  };
}
