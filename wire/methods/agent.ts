import * as v from "valibot";
import { quotedLines } from "../../lib/model/agent/texts.ts";
import type { Reply } from "../../lib/model/agent/tracking.ts";
import { method, returns } from "../method.ts";

export interface SendResult {
  thread: string;
  /** `boundary`: the agent is in a turn. `woken`: it was idle. `started`: it had exited. */
  arrives: "boundary" | "woken" | "started";
}

const thread = v.optional(v.string());
const text = v.pipe(
  v.string(),
  v.check((message) => message.trim() !== "", "the message is empty"),
);

export const agentMethods = {
  /** Null if the daemon does not know the hook. */
  "agent.hook": method({
    input: v.object({ thread, run: v.string(), hook: v.string() }),
    output: returns<Reply | null>(),
    target: "thread",
    server: "controller",
    user: "never",
    agent: "own-thread-only",
  }),
  "agent.send": method({
    input: v.object({ thread, text }),
    output: returns<SendResult>(),
    target: "thread",
    server: "controller",
    user: "allowed",
    agent: "proposal",
    summary: (args) => `${args.text.length} characters`,
    proposal: (args) => ["The thread's agent is given this message:", ...quotedLines(args.text)],
  }),
  "agent.interrupt": method({
    input: v.object({ thread, text: v.optional(text) }),
    output: returns<{ thread: string }>(),
    target: "thread-or-only",
    server: "controller",
    user: "approval",
    agent: "proposal",
  }),
};
