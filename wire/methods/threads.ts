import * as v from "valibot";
import type { RepairPlan } from "../../lib/model/approval.ts";
import type { ThreadSummary } from "../../lib/model/summary.ts";
import { method, returns } from "../method.ts";

export interface Remarked {
  notes: string[];
  warnings: string[];
}

export interface ThreadOutcome extends Remarked {
  thread: ThreadSummary;
  /** Where its tmux session is. */
  address: { socket: string; session: string };
}

export interface ClosedThreads extends Remarked {
  /** Their names. */
  closed: string[];
}

export interface Repairs {
  id: string;
  repo: string;
  name: string;
  plans: RepairPlan[];
}

const text = v.optional(v.string());
const no = v.optional(v.boolean(), false);
const cells = v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(10_000));
const terminal = v.optional(v.object({ columns: cells, rows: cells }));

export const threadsMethods = {
  /** `follows: null` means no parent; left out, it means the thread that the caller is in. */
  "thread.create": method({
    input: v.object({
      repo: text,
      name: text,
      prompt: text,
      follows: v.nullish(v.string()),
      from: text,
      harness: text,
      harnessArgs: v.optional(v.array(v.string()), []),
      sidebar: v.optional(v.boolean()),
      terminal,
    }),
    output: returns<ThreadOutcome>(),
    target: "repo-if-any",
    server: "coordinator",
    user: "approval-if-planned",
    agent: "proposal",
    summary: ({ name, harness }) => [name, harness].filter(Boolean).join(" "),
  }),
  /** Restarts what is gone of the session, its panes and its agent. The client then goes there itself. */
  "thread.switch": method({
    input: v.object({ thread: text, terminal }),
    output: returns<ThreadOutcome>(),
    target: "thread",
    server: "controller",
    user: "allowed",
    agent: "proposal",
    proposal: () => ["Restarts the thread's session and agent, if they are gone."],
  }),
  "thread.close": method({
    input: v.object({ thread: text }),
    output: returns<ClosedThreads>(),
    target: "thread-or-only",
    server: "controller",
    user: "approval",
    agent: "proposal",
  }),
  "thread.reopen": method({
    input: v.object({ thread: v.string(), fresh: no, terminal }),
    output: returns<ThreadOutcome>(),
    target: "thread",
    server: "controller",
    user: "approval-if-planned",
    agent: "proposal",
    proposal: () => ["Makes the thread's workspace and session again, and starts its agent."],
  }),
  "thread.rename": method({
    input: v.object({ thread: v.string(), name: v.string() }),
    output: returns<ThreadOutcome>(),
    target: "thread",
    server: "controller",
    user: "allowed",
    agent: "proposal",
    summary: ({ name }) => name,
    proposal: ({ name }) => [`Renames the thread to ${name}.`],
  }),
  "thread.destroy": method({
    input: v.object({ thread: v.string(), keepLog: no, abandonRevisions: no }),
    output: returns<Remarked & { name: string }>(),
    target: "thread",
    server: "controller",
    user: "approval",
    agent: "proposal",
    summary: ({ keepLog, abandonRevisions }) =>
      `${keepLog ? "--keep-log " : ""}${abandonRevisions ? "--abandon-revisions" : ""}`.trim(),
  }),
  /** Of the thread that is named or that the caller is in; else of each open thread of the repo. */
  "repair.list": method({
    input: v.object({ thread: text }),
    output: returns<Repairs[]>(),
    target: "thread-if-any",
    server: "coordinator",
    user: "allowed",
    agent: "own-repo",
  }),
  "repair.listAll": method({
    input: v.object({}),
    output: returns<Repairs[]>(),
    target: "none",
    server: "coordinator",
    user: "allowed",
    agent: "proposal",
    proposal: () => ["Lists what needs repair in every repo."],
  }),
  "repair.apply": method({
    input: v.object({ thread: v.string(), plan: v.string(), path: text }),
    output: returns<Remarked>(),
    target: "thread",
    server: "controller",
    user: "approval-if-planned",
    agent: "proposal",
    summary: ({ plan }) => plan,
    proposal: ({ plan, path }) => [`Applies the repair plan ${plan}${path ? `, with ${path}` : ""}.`],
  }),
};
