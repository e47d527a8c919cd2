import { randomUUID } from "node:crypto";
import { crashPoint } from "../adapters/crash-point.ts";
import { type ErrorData, errorData, KikiError } from "../model/errors.ts";
import type { World } from "../services/world.ts";
import type { Journal } from "../store/journals.ts";

export interface SagaStep<Context, State> {
  name: string;
  /** Shown to the caller while the step runs. */
  progress?: string;
  /** Safe to repeat. What it returns is merged into the state, and journaled. */
  run(context: Context, state: State): Promise<Partial<State> | undefined> | Promise<void>;
  /** Safe to repeat, and to run when `run` did only part of its work, or none. */
  undo?(context: Context, state: State): Promise<unknown>;
  /** From this step on there is no way back: a failure ends the saga as it stands. */
  commits?: boolean;
  /** The step waits for something outside, so it runs without holding up the thread's other steps. */
  yields?: boolean;
}

export interface Saga<Context, State> {
  name: string;
  steps: SagaStep<Context, State>[];
  /** After a crash before any step that commits: go on (the default), or undo. */
  afterCrash?: "finish" | "undo";
  /** Records the truth about a failure. `undone` says that every effect was taken back. Safe to repeat. */
  failed?(context: Context, state: State, failure: ErrorData, undone: boolean): Promise<unknown>;
}

export interface SagaHost<Context> {
  world: World;
  repoId: string;
  context: Context;
  /** A controller passes its own `step`, so that hooks get their turn between the saga's steps. */
  step?<Result>(work: () => Promise<Result>): Promise<Result>;
  progress?(step: string): void;
}

const INTERRUPTED: ErrorData = {
  kind: "failed",
  message: "the daemon stopped before it had finished",
  hint: "run the command again",
};

class SagaRun<Context, State> {
  constructor(
    private readonly host: SagaHost<Context>,
    private readonly saga: Saga<Context, State>,
    private journal: Journal<State>,
  ) {}

  private get db() {
    return this.host.world.repoDb(this.host.repoId);
  }

  private get position() {
    return this.saga.steps.findIndex(({ name }) => name === this.journal.step);
  }

  private get committed() {
    return this.saga.steps.slice(0, this.position + 1).some(({ commits }) => commits);
  }

  private async note(change: Partial<Journal<State>>): Promise<void> {
    const journal = { ...this.journal, ...change };
    await this.db.saveJournal(journal);
    this.journal = journal;
  }

  private inTurn<Result>(step: SagaStep<Context, State>, work: () => Promise<Result>): Promise<Result> {
    return this.host.step && !step.yields ? this.host.step(work) : work();
  }

  resume(): Promise<State> {
    const givesUp = this.saga.afterCrash === "undo" && !this.committed;
    const failure = this.journal.failure ?? (givesUp ? INTERRUPTED : null);
    return failure ? this.fail(failure) : this.forward();
  }

  async forward(): Promise<State> {
    const remaining = this.saga.steps.slice(this.position);
    try {
      for (const [index, step] of remaining.entries()) {
        if (step.progress) this.host.progress?.(step.progress);
        crashPoint(`${this.saga.name}:${step.name}:before`);
        const patch = await this.inTurn(step, async () => step.run(this.host.context, this.journal.state));
        crashPoint(`${this.saga.name}:${step.name}:after`);
        // One write ends this step and begins the next.
        await this.note({
          state: { ...this.journal.state, ...patch },
          step: (remaining[index + 1] ?? step).name,
        });
      }
    } catch (error) {
      if (!(error instanceof KikiError)) this.host.world.log(`${this.saga.name}:${this.journal.step}`, error);
      return this.fail(errorData(error));
    }
    await this.db.closeJournal(this.journal);
    return this.journal.state;
  }

  private async fail(failure: ErrorData): Promise<never> {
    const undone = !this.committed && (await this.undo(failure));
    await this.saga.failed?.(this.host.context, this.journal.state, failure, undone);
    await this.db.closeJournal(this.journal);
    throw KikiError.from(failure);
  }

  private async undo(failure: ErrorData): Promise<boolean> {
    for (const step of this.saga.steps.slice(0, this.position + 1).reverse()) {
      try {
        await this.note({ failure, step: step.name });
        await this.inTurn(step, async () => step.undo?.(this.host.context, this.journal.state));
      } catch (error) {
        this.host.world.log(`undoing ${this.saga.name}:${step.name}`, error);
        return false;
      }
    }
    return true;
  }
}

// So that a saga which began as its actor started is not also resumed.
const running = new Set<string>();

/** Gives the final state, or rejects with the failure. The state is stored as JSON: keep environments out. */
export async function runSaga<Context, State>(
  host: SagaHost<Context>,
  saga: Saga<Context, State>,
  start: { state: State; threadId: string | null; approvalId?: string | null },
): Promise<State> {
  const journal: Journal<State> = {
    id: randomUUID(),
    saga: saga.name,
    owner: host.world.actor,
    step: saga.steps[0]?.name ?? "",
    failure: null,
    ...start,
    approvalId: start.approvalId ?? null,
  };
  running.add(journal.id);
  try {
    await host.world.repoDb(host.repoId).openJournal(journal);
    return await new SagaRun(host, saga, journal).forward();
  } finally {
    running.delete(journal.id);
  }
}

/** Finishes or undoes each run of the saga that this actor left open. Call it as the actor starts. */
export async function resumeSaga<Context, State>(
  host: SagaHost<Context>,
  saga: Saga<Context, State>,
): Promise<void> {
  const { world, repoId } = host;
  const journals = await world.repoDb(repoId).journals();
  const left = journals.filter(
    (each) => each.saga === saga.name && each.owner === world.actor && !running.has(each.id),
  );
  for (const { id } of left) running.add(id);
  for (const journal of left) {
    await new SagaRun(host, saga, journal as Journal<State>)
      .resume()
      .catch((error) => world.log(`resuming ${saga.name}`, error));
    running.delete(journal.id);
  }
}
