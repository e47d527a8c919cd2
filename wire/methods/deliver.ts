import * as v from "valibot";
import type { GateRun } from "../../lib/model/deliver/delivery.ts";
import type { DeliveryStatus } from "../../lib/model/deliver/status.ts";
import { method, returns } from "../method.ts";

export interface Landed {
  trunk: string;
  commit: string;
  commits: number;
  /** The thread, and the ancestors that landed with it. */
  threads: string[];
}

export interface BriefDetail {
  gateCommand: string | null;
  lastGate: GateRun | null;
}

const text = v.pipe(v.string(), v.nonEmpty());
/** Default: the repo's latest run. */
const run = v.optional(text);
/** A repo's id, for an overlay that shows another repo than the one it is in. */
const repo = v.optional(text);
/** The caller will show the plan itself. */
const attended = v.optional(v.boolean(), false);
const served = { target: "repo", server: "delivery", user: "allowed", agent: "proposal" } as const;
const status = {
  ...served,
  output: returns<DeliveryStatus>(),
  summary: (args: { run?: string }) => args.run ?? "",
};

export const deliverMethods = {
  /** Paths are absolute. */
  "deliver.start": method({
    ...served,
    input: v.object({
      repo,
      from: v.picklist(["direct", "epic", "manifest"]),
      epic: v.optional(text),
      manifest: v.optional(text),
      gate: v.optional(text),
      review: v.optional(v.boolean(), true),
      mode: v.optional(v.picklist(["staged", "one-shot"])),
      harness: v.optional(text),
      harnessArgs: v.optional(v.array(v.string()), []),
      parallel: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1))),
      onto: v.optional(text),
      attended,
    }),
    output: returns<DeliveryStatus>(),
    summary: ({ from, epic, manifest }) => `${from} ${manifest ?? epic}`,
  }),
  "deliver.approve": method({ ...status, input: v.object({ run: text }), user: "approval", agent: "never" }),
  "deliver.resume": method({
    ...status,
    input: v.object({ repo, run, review: v.optional(v.boolean(), true), attended }),
    proposal: () => ["The delivery goes on from where it stopped."],
  }),
  "deliver.cancel": method({
    ...status,
    input: v.object({ repo, run }),
    proposal: () => ["The delivery stops. Its threads and its shipped commits stay."],
  }),
  "deliver.status": method({ ...status, input: v.object({ repo, run }) }),
  /** The latest runs, newest first. */
  "deliver.list": method({ ...served, input: v.object({ repo }), output: returns<DeliveryStatus[]>() }),
  "deliver.brief": method({
    ...served,
    input: v.object({ repo, run: text, brief: text }),
    output: returns<BriefDetail>(),
    summary: (args) => `${args.run} ${args.brief}`,
  }),
  "thread.land": method({
    input: v.object({ thread: v.optional(v.string()) }),
    output: returns<Landed>(),
    target: "thread-or-only",
    server: "delivery",
    user: "approval",
    agent: "proposal",
  }),
};
