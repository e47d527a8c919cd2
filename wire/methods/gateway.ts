import * as v from "valibot";
import type { WaitingPlan } from "../../lib/model/approval.ts";
import { method, returns } from "../method.ts";

export interface DaemonStatus {
  pid: number;
  build: string;
  startedAt: string;
}

const nothing = v.object({});
const served = { target: "none", server: "gateway", user: "allowed" } as const;

export const gatewayMethods = {
  "daemon.status": method({ ...served, input: nothing, output: returns<DaemonStatus>(), agent: "anywhere" }),
  "daemon.stop": method({ ...served, input: nothing, output: returns<DaemonStatus>(), agent: "proposal" }),
  "daemon.replace": method({ ...served, input: nothing, output: returns<DaemonStatus>(), agent: "anywhere" }),
  /** An agent hears only the summaries of its own repo. */
  subscribe: method({
    ...served,
    input: v.object({ events: v.array(v.string()) }),
    output: returns<null>(),
    agent: "anywhere",
    summary: ({ events }) => events.join(" "),
  }),
  "approval.list": method({ ...served, input: nothing, output: returns<WaitingPlan[]>(), agent: "never" }),
  /** Carries the plan out, and answers with the result of the method that it belongs to. */
  "approval.confirm": method({
    ...served,
    input: v.object({ id: v.string(), digest: v.string() }),
    output: returns<unknown>(),
    agent: "never",
    summary: ({ id }) => id,
  }),
  "approval.decline": method({
    ...served,
    input: v.object({ id: v.string() }),
    output: returns<null>(),
    agent: "never",
    summary: ({ id }) => id,
  }),
};
