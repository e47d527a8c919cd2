import { repoJj } from "../../adapters/jj/repo-files.ts";
import { type LoadedConfig, loadConfig } from "../../config/load.ts";
import { KikiError } from "../../model/errors.ts";
import type { Environment } from "../../ports/run.ts";
import { runSaga, type Saga, type SagaHost } from "../../sagas/runner.ts";
import type { ThreadContext } from "../controller-contract.ts";
import { unwatched, withLock } from "../with-lock.ts";
import type { Remarks, Requester } from "./contract.ts";
import type { ThreadSession } from "./session.ts";

/** What one command on one thread works with. A saga that is resumed after a crash has no environment. */
export class Scope {
  readonly remarks: Remarks = { notes: [], warnings: [] };
  /** Held here, and not in the journal. */
  prompt: string | undefined;
  #loaded: LoadedConfig | undefined;

  constructor(
    readonly context: ThreadContext,
    readonly session: ThreadSession,
    readonly by: Requester,
    readonly progress: (step: string) => void = () => {},
  ) {}

  /** Read once, so that what was checked is what runs. */
  get loaded(): LoadedConfig {
    const { world, repo } = this.context;
    this.#loaded ??= loadConfig({ home: world.home, repo, env: this.by.env ?? undefined });
    return this.#loaded;
  }

  get jj() {
    return repoJj(this.context.world, this.context.repo, "workspace");
  }

  needEnv(): Environment {
    if (this.by.env) return this.by.env;
    throw new KikiError("failed", "the daemon stopped before it had finished", "run the command again");
  }

  view() {
    return this.context.world.watcher.view(this.context.repo.id);
  }

  locked<Result>(work: () => Promise<Result>): Promise<Result> {
    return withLock(this.context.world, this.context.repo.id, "write", work);
  }

  unwatched<Result>(work: () => Promise<Result>): Promise<Result> {
    return unwatched(this.context.world, this.context.repo.id, work);
  }

  get host(): SagaHost<Scope> {
    const { world, repo } = this.context;
    return {
      world,
      repoId: repo.id,
      context: this,
      step: (work) => this.context.step(work),
      progress: this.progress,
    };
  }

  async run<State>(saga: Saga<Scope, State>, state: State): Promise<Remarks> {
    await runSaga(this.host, saga, {
      state,
      threadId: this.context.threadId,
      approvalId: this.by.approvalId ?? null,
    });
    return this.remarks;
  }
}
