import type { GenericSchema, InferInput, InferOutput } from "valibot";

/** What a method acts on. A thread is named by `args.thread`, or found from the caller's context. */
export type TargetKind =
  | "none"
  | "repo"
  | "repo-if-any"
  | "thread"
  /** As `thread`; in a main checkout with one open thread, that one. For methods that show a plan. */
  | "thread-or-only"
  /** A repo, and the thread if one is named or the caller is in one. */
  | "thread-if-any";

export type UserRule =
  | "allowed"
  | "approval"
  /** Approval, unless the caller is in the target thread. */
  | "approval-from-outside"
  /** Approval when the handler's `plan` returns one. */
  | "approval-if-planned"
  | "never";

/** Outside what it names, an agent's request becomes a plan that waits for the user; `never` is refused. */
export type AgentRule = "anywhere" | "own-repo" | "own-thread" | "own-thread-only" | "proposal" | "never";

export type Server = "gateway" | "projection" | "coordinator" | "controller" | "forge" | "delivery";

export interface Method<Input extends GenericSchema = GenericSchema, Output = unknown, Target = TargetKind> {
  input: Input;
  output: Output;
  target: Target;
  server: Server;
  user: UserRule;
  agent: AgentRule;
  /** A few words for the audit row. Never a prompt, a credential or an environment. */
  summary?(args: InferOutput<Input>): string;
  /** What the user is shown of an agent's proposal, if the handler has no plan. Default: the arguments. */
  proposal?(args: InferOutput<Input>): string[];
}

export function method<Input extends GenericSchema, Output, const Target extends TargetKind>(
  definition: Method<Input, Output, Target>,
): Method<Input, Output, Target> {
  return definition;
}

/** Declares a method's result type. Results come from the daemon, so they need no check. */
export const returns = <Output>() => undefined as Output;

export type ArgsOf<M extends Method> = InferInput<M["input"]>;
export type CheckedArgsOf<M extends Method> = InferOutput<M["input"]>;
