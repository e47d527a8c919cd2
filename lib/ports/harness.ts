import type {
  Activity,
  Answer,
  Boundary,
  Conversation,
  HookEvent,
  HookKind,
  HookOutput,
} from "../model/hook-events.ts";
import type { Environment, Run } from "./run.ts";

export interface LaunchRequest {
  /** This incarnation's private folder. It exists, and holds whatever files the harness needs. */
  inbox: string;
  /** The sh script that reports a hook event, and its arguments. The event's name goes after them. */
  hook: string[];
  workspace: string;
  mainCheckout: string;
  /** The user's arguments for this harness. */
  args: readonly string[];
  /** The environment of the `kk` call. Read for paths, never stored. */
  env: Environment;
  /** What the agent is told once, at the start of a conversation. */
  briefing: string;
  prompt?: string | undefined;
  resume?: Conversation | undefined;
}

export interface Launch {
  /** May hold about 100 kB, which is too much for a tmux command. */
  argv: string[];
  /** To add to the caller's environment. */
  env: Environment;
  /** The program's standard input, in place of the terminal. */
  stdinFile?: string | undefined;
}

export interface Question {
  prompt: string;
  /** A JSON Schema of an object. Codex needs every property required, and `additionalProperties: false`. */
  schema: object;
  cwd: string;
  env: Environment;
  args?: readonly string[] | undefined;
  model?: string | undefined;
  /** `none` where the prompt holds everything. Default `read-only`. */
  tools?: "read-only" | "none" | undefined;
  timeoutMs: number;
  signal?: AbortSignal | undefined;
}

/** How one harness spells hook payloads and answers. */
export interface HookDialect {
  /** The most characters that one answer carries. */
  answerLimit: number;
  /** Undefined for an event that means nothing to kiki. Never throws: a damaged payload only loses its details. */
  parse(name: string, payload: string): HookEvent | undefined;
  format(kind: HookKind, answer: Answer): HookOutput;
}

/** An agent or subagent, as its harness can find it. */
export interface AgentHandle {
  inbox: string;
  agent: string;
  conversation: Conversation;
}

/** What kiki can learn of, and do to, an agent that has hooks. */
export interface LiveAgent {
  dialect: HookDialect;
  /** The folder in which something changes when `activity` may have. */
  recordFolder(handle: AgentHandle): string | null;
  /** What the harness's own record says. Null if there is none, or it cannot be read. */
  activity(handle: AgentHandle): Activity | null;
  /** Whether the transcript shows that this text reached the conversation since then. */
  received(handle: AgentHandle, text: string, sinceMs: number): boolean;
  /**
   * Starts a turn without typing into the pane. What is owed to the agent travels with that turn's first hook.
   * `queued`: the harness has taken it. `signalled`: a `wake` hook follows if it noticed, and repeating is harmless.
   */
  wake(handle: AgentHandle, run: Run): Promise<"queued" | "signalled">;
  /** What its pane shows while it starts, where no hook tells. */
  readScreen(screen: string): "question" | "ready" | null;
}

export interface Harness {
  name: string;
  boundaries: readonly Boundary[];
  /** Ignored files of the main checkout that a new workspace needs, relative to its root. */
  localSettings: readonly string[];
  /** Throws a KikiError if the program is missing, or an argument or variable would cut kiki off. Starts nothing. */
  check(args: readonly string[], env: Environment, cwd: string): void;
  /** Writes the harness's settings into the inbox, and passes on the main checkout's trust. Safe to repeat. */
  prepare(request: LaunchRequest): Promise<Launch>;
  /** Whether the program, as the user runs it, is an agent whose exit ends its turn. */
  endsTurnByExit?(args: readonly string[]): boolean;
  /** Absent for a harness with no hooks, which is ready once it runs. Any other is ready at its first hook. */
  live?: LiveAgent;
  /**
   * One headless run. Resolves to parsed JSON that the caller must still validate; a failed run or a missing
   * answer is a KikiError with the harness's own words. Absent for a harness with no model.
   */
  ask?(question: Question, run: Run): Promise<unknown>;
}
