import type { Repo } from "../model/repo.ts";
import type { Thread } from "../model/thread.ts";
import type { RepoStore } from "../store/index.ts";
import type { AgentPart } from "./agent/contract.ts";
import type { CascadePart } from "./cascade/contract.ts";
import type { DeliverPart } from "./deliver/contract.ts";
import type { AnyHandlers } from "./handler.ts";
import type { PublishPart } from "./publish/contract.ts";
import type { LifecyclePart } from "./threads/contract.ts";
import type { TranscriptPart } from "./transcript/contract.ts";
import type { Remote, World } from "./world.ts";

/** One concern of a thread's controller. */
export interface Part<Steps> {
  /** What other actors may call. A step that touches the workspace wraps itself in `context.step`. */
  steps: Steps;
  /** Wire methods whose server is `controller`. */
  handlers?: AnyHandlers;
  /** Runs when the controller starts, also after a crash. The thread's record may not exist yet. */
  start?(): Promise<void>;
}

export interface Parts {
  lifecycle: LifecyclePart;
  cascade: CascadePart;
  agent: AgentPart;
  transcript: TranscriptPart;
  publish: PublishPart;
  deliver: DeliverPart;
}

export interface ThreadContext {
  world: World;
  repo: Repo;
  threadId: string;
  db: Remote<RepoStore>;
  /** The record as it is now. Rejects if there is none. */
  thread(): Promise<Thread>;
  /**
   * Runs `work` while no other step of this thread runs; urgent ones (hooks) go first. A step inside a step
   * runs at once. Take the repo's lock inside the step, and wait for an agent or a person outside it.
   */
  step<Result>(work: () => Promise<Result>, options?: { urgent?: boolean }): Promise<Result>;
  /** The other parts. Not to be used until every part is made. */
  parts: Parts;
}

export type ControllerSteps = Parts["lifecycle"]["steps"] &
  Parts["cascade"]["steps"] &
  Parts["agent"]["steps"] &
  Parts["transcript"]["steps"] &
  Parts["publish"]["steps"] &
  Parts["deliver"]["steps"];
