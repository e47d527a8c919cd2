import type { CheckedArgsOf, Method } from "../../wire/method.ts";
import type { Plan } from "../model/approval.ts";
import type { Repo } from "../model/repo.ts";
import type { Thread } from "../model/thread.ts";
import type { Environment } from "../ports/run.ts";
import type { World } from "./world.ts";

export type Caller = { kind: "user" } | { kind: "agent"; repoId: string; threadId: string };

type RepoOf<M extends Method> = M["target"] extends "none" | "repo-if-any" ? Repo | null : Repo;
type ThreadOf<M extends Method> = M["target"] extends "thread" | "thread-or-only" ? Thread : Thread | null;

export interface Call<M extends Method = Method> {
  world: World;
  args: CheckedArgsOf<M>;
  repo: RepoOf<M>;
  /** The target, open or closed. For a repo's methods, the thread that the caller is in. */
  thread: ThreadOf<M>;
  /** With `env`, `cwd` and `pid`: for an approved plan, the user who approved it. */
  caller: Caller;
  env: Environment;
  cwd: string;
  pid: number;
  /** Set when an approved plan is being carried out. */
  approvalId: string | null;
  /** Aborts when the caller has gone. */
  signal: AbortSignal;
  progress(step: string): void;
}

export interface PlannedHandler<M extends Method, Data> {
  /** Changes nothing, but to record or seal work. Null means that nothing needs approval. */
  plan(call: Call<M>): Promise<Plan<Data> | null>;
  /** Whether an approved plan still fits. Default: planning again gives the same digest. */
  holds?(call: Call<M>, data: Data): Promise<boolean>;
  /** `run` passes `call.approvalId` to `runSaga`, which claims it as it opens the journal. */
  journaled?: boolean;
  /** `data` is the approved plan's, or null if no plan was needed. */
  run(call: Call<M>, data: Data | null): Promise<M["output"]>;
}

/** Ties the type of a plan's data to its `run`. Write `planned<typeof methods["name"], Data>({ … })`. */
export const planned = <M extends Method, Data>(handler: PlannedHandler<M, Data>) =>
  handler as PlannedHandler<M, unknown>;

export type Handler<M extends Method> =
  ((call: Call<M>) => Promise<M["output"]>) | PlannedHandler<M, unknown>;
export type Handlers<Table extends Record<keyof Table, Method>> = {
  [Name in keyof Table]: Handler<Table[Name]>;
};
export type AnyHandlers = Record<string, ((call: never) => Promise<unknown>) | { run: unknown }>;
