import * as v from "valibot";
import type { TranscriptEntry } from "../../lib/model/transcript/entry.ts";
import { method, returns } from "../method.ts";

const thread = v.optional(v.string());
const whole = v.optional(v.pipe(v.number(), v.safeInteger(), v.minValue(0)));
const words = v.optional(v.pipe(v.string(), v.maxLength(1000)));

export const transcriptMethods = {
  "transcript.read": method({
    input: v.object({
      thread,
      change: words,
      /** Two revisions, as in jj's `a..b`, or the ids of the first and last entries. Either may be empty. */
      range: v.optional(v.tuple([v.string(), v.string()])),
      search: words,
      recent: whole,
      withoutKiki: v.optional(v.boolean(), false),
    }),
    output: returns<{ entries: TranscriptEntry[]; skipped: number }>(),
    target: "thread",
    server: "coordinator",
    user: "approval-from-outside",
    agent: "own-thread",
  }),
  /** For a screen that stays open: one approval, then `transcript.page` as often as it needs. */
  "transcript.open": method({
    input: v.object({ thread }),
    output: returns<{ ticket: string }>(),
    target: "thread",
    server: "coordinator",
    user: "approval-from-outside",
    agent: "never",
  }),
  /** The newest `most` entries with ids between `after` and `before`, oldest first. */
  "transcript.page": method({
    input: v.object({ ticket: v.string(), after: whole, before: whole, most: whole }),
    output: returns<TranscriptEntry[]>(),
    target: "none",
    server: "coordinator",
    user: "allowed",
    agent: "never",
  }),
  /** The thread's own work, in git's format. `record` first snapshots its edits. */
  "thread.diff": method({
    input: v.object({ thread, record: v.optional(v.boolean(), true) }),
    output: returns<{ diff: string; cut: boolean }>(),
    target: "thread",
    server: "coordinator",
    user: "allowed",
    agent: "own-thread",
  }),
};
