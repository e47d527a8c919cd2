import * as v from "valibot";
import type { RepoSummary, ThreadSummary } from "../../lib/model/summary.ts";
import { method, returns } from "../method.ts";

export interface Listing {
  repos: RepoSummary[];
  /** Oldest first. */
  threads: ThreadSummary[];
  /** Where the caller is. */
  repoId: string | null;
  threadId: string | null;
}

export const summaryMethods = {
  /** The caller's repo, or every repo when outside one. `all` adds closed threads. */
  "threads.list": method({
    input: v.object({ all: v.optional(v.boolean(), false), allRepos: v.optional(v.boolean(), false) }),
    output: returns<Listing>(),
    target: "repo-if-any",
    server: "projection",
    user: "allowed",
    agent: "own-repo",
  }),
  /** Takes in every jj operation so far, however long that needs. */
  "thread.summary": method({
    input: v.object({ thread: v.optional(v.string()) }),
    output: returns<ThreadSummary>(),
    target: "thread",
    server: "projection",
    user: "allowed",
    agent: "own-repo",
  }),
};
