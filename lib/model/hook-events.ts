/** The key of the agent that the person talks to. Subagents go by the id that their harness gives them. */
export const MAIN = "main";

/** The moments at which a harness lets kiki move files. With none, files move only at `kk sync`. */
export type Boundary = "after-batch" | "before-batch" | "turn";

export interface Conversation {
  id: string;
  /** The harness's own JSONL record of it. The file may not exist yet. */
  transcript: string | null;
}

export type HookKind =
  | "session-start"
  | "prompt"
  | "call"
  | "call-end"
  | "batch-end"
  | "permission"
  | "turn-end"
  | "turn-failed"
  | "interrupted"
  | "subagent-start"
  | "subagent-end"
  | "wake";

/** What a hook reported, in the same words for every harness. */
export interface HookEvent {
  kind: HookKind;
  agent: string;
  conversation?: Conversation | undefined;
  /** Changes with each turn, where the harness says. */
  turnId?: string | undefined;
  /** The shell command of a call, if it has one. */
  command?: string | undefined;
  /** The tool that asks for permission, or the error that ended the turn. */
  detail?: string | undefined;
}

/**
 * `tell` adds text to the model's next request; at the end of a turn, or on a wake, it causes that request.
 * `deny` refuses the call or the prompt, and gives the text as the reason.
 */
export type Answer = { kind: "pass" } | { kind: "tell" | "deny"; text: string };

export interface HookOutput {
  stdout: string;
  stderr: string;
  code: number;
}

/** What a harness's own record says of an agent. It is all that kiki gets when a turn ends with no event. */
export interface Activity {
  state: "idle" | "busy" | "waiting";
  sinceMs: number;
  /** The error that ended the turn. */
  error?: string | undefined;
}
