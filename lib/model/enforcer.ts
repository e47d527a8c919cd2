import type { AgentRule, UserRule } from "../../wire/method.ts";
import type { Caller } from "../services/handler.ts";
import type { Place } from "./target.ts";

/** Whether a request needs an approval, or is refused outright. */
export type Verdict = "no" | "if-planned" | "yes" | "refused";

function forUser(rule: UserRule, target: Place, here: Place): Verdict {
  const inside = target.thread !== null && target.thread.id === here.thread?.id;
  const verdicts: Record<UserRule, Verdict> = {
    allowed: "no",
    approval: "yes",
    "approval-from-outside": inside ? "no" : "yes",
    "approval-if-planned": "if-planned",
    never: "refused",
  };
  return verdicts[rule];
}

function forAgent(rule: AgentRule, target: Place, agent: Extract<Caller, { kind: "agent" }>): Verdict {
  const ownThread = target.thread?.id === agent.threadId;
  const verdicts: Record<AgentRule, Verdict> = {
    anywhere: "no",
    "own-repo": target.repo?.id === agent.repoId ? "no" : "yes",
    "own-thread": ownThread ? "no" : "yes",
    "own-thread-only": ownThread ? "no" : "refused",
    proposal: "yes",
    never: "refused",
  };
  return verdicts[rule];
}

export function enforce(
  rules: { user: UserRule; agent: AgentRule },
  caller: Caller,
  target: Place,
  here: Place,
): Verdict {
  return caller.kind === "user" ? forUser(rules.user, target, here) : forAgent(rules.agent, target, caller);
}
