import type { Jobs } from "../jobs/index.ts";
import type { Repo } from "../model/repo.ts";
import type { ThreadKey } from "../model/thread.ts";
import type { Run } from "../ports/run.ts";
import type { RepoStore, UserStore } from "../store/index.ts";
import type { CascadeApi } from "./cascade/contract.ts";
import type { ControllerSteps } from "./controller-contract.ts";
import type { CoordinatorApi } from "./coordinator-contract.ts";
import type { DeliveryApi } from "./deliver/contract.ts";
import type { Emit, Events } from "./events.ts";
import type { ForgeApi } from "./publish/contract.ts";
import type { ProjectionApi } from "./summaries.ts";
import type { WatcherApi } from "./watcher.ts";

/** An actor's functions, as others call them over the bus. Arguments and results are plain data. */
export type Remote<Api> = {
  [Name in keyof Api]: Api[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never;
};

/** All that an actor's logic can reach. An actor that is not running is started by the first call to it. */
export interface World {
  /** This actor's address. */
  actor: string;
  home: string;
  run: Run;
  userDb: Remote<UserStore>;
  repoDb(repoId: string): Remote<RepoStore>;
  watcher: Remote<WatcherApi>;
  cascade: Remote<CascadeApi>;
  coordinator: Remote<CoordinatorApi>;
  projection: Remote<ProjectionApi>;
  forge: Remote<ForgeApi>;
  delivery: Remote<DeliveryApi>;
  jobs: Remote<Jobs>;
  controller(thread: ThreadKey): Remote<ControllerSteps>;
  /** Rejects if the repo is not registered. */
  repo(repoId: string): Promise<Repo>;
  emit: Emit;
  /** With `about`, only that thread's or actor's events. A listener that fails is logged. Returns the way to stop. */
  on<Name extends keyof Events>(
    name: Name,
    listener: (payload: Events[Name]) => unknown,
    about?: string,
  ): () => void;
  /** Writes to the daemon's log. Never pass a prompt or an environment. */
  log(message: string, error?: unknown): void;
  /** Ends this actor once its open calls are answered, unless `wanted` is false by then. A call starts it again. */
  retire(wanted?: () => boolean): void;
}
