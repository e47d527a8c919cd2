import * as v from "valibot";
import type { PullText, ReviewComment } from "../../lib/model/publish/pull-request.ts";
import type { PullRequestSummary } from "../../lib/model/summary.ts";
import { method, returns } from "../method.ts";
import type { ClosedThreads } from "./threads.ts";

/** A pull request's text, for the user to edit. */
export interface Draft {
  threadId: string;
  name: string;
  base: string;
  text: PullText;
}

export interface PublishResult {
  /** `taken in`: someone else's commits joined the threads, and nothing was pushed. */
  outcome: "published" | "up to date" | "taken in";
  threads: { name: string; branch: string; base: string; pr: PullRequestSummary | null }[];
}

export interface CommentsResult {
  pr: (PullRequestSummary & { title: string }) | null;
  comments: ReviewComment[];
  /** GitHub has more than these. */
  more: boolean;
}

export interface DescribeResult {
  described: { change: string; description: string }[];
  /** Set if the thread had no name, and was given this one. */
  name: string | null;
}

const thread = v.optional(v.string());
const flag = v.optional(v.boolean(), false);
const selection = { thread, downstack: flag, refresh: flag, title: v.optional(v.string()) };

export const publishMethods = {
  /** The texts that `thread.publish` would send. It fails wherever that would, so nobody writes in vain. */
  "publish.drafts": method({
    input: v.object(selection),
    output: returns<Draft[]>(),
    target: "thread-or-only",
    server: "forge",
    user: "allowed",
    agent: "never",
  }),
  /** Keeps an edited text until a pull request holds it. */
  "publish.keepText": method({
    input: v.object({ thread, title: v.string(), body: v.string() }),
    output: returns<null>(),
    target: "thread",
    server: "forge",
    user: "allowed",
    agent: "never",
  }),
  "thread.publish": method({
    input: v.object({ ...selection, ready: flag }),
    output: returns<PublishResult>(),
    target: "thread-or-only",
    server: "forge",
    user: "approval-if-planned",
    agent: "proposal",
    summary: (args) => (["ready", "downstack", "refresh"] as const).filter((name) => args[name]).join(" "),
  }),
  /** After a parent's merge: retargets the pull request, and pushes what was published from its new base. */
  "thread.remoteUpdate": method({
    input: v.object({ thread }),
    output: returns<PublishResult>(),
    target: "thread",
    server: "forge",
    user: "approval-if-planned",
    agent: "proposal",
  }),
  "pr.closeWithThread": method({
    input: v.object({ thread }),
    output: returns<ClosedThreads>(),
    target: "thread-or-only",
    server: "forge",
    user: "approval",
    agent: "proposal",
  }),
  "threads.closeMerged": method({
    input: v.object({}),
    output: returns<ClosedThreads>(),
    target: "repo",
    server: "forge",
    user: "approval-if-planned",
    agent: "proposal",
  }),
  /** As of the last poll, unless `fresh`. */
  "thread.comments": method({
    input: v.object({ thread, fresh: flag }),
    output: returns<CommentsResult>(),
    target: "thread",
    server: "forge",
    user: "allowed",
    agent: "own-thread",
  }),
  "thread.describe": method({
    input: v.object({ thread }),
    output: returns<DescribeResult>(),
    target: "thread",
    server: "controller",
    user: "allowed",
    agent: "proposal",
    proposal: () => ["Asks the harness to describe the thread's revisions from their diffs."],
  }),
};
