import type { Line } from "../lib/view/line.ts";
import { listLines } from "../lib/view/list.ts";
import type { Listing } from "../wire/methods/summaries.ts";
import { remark, warn } from "./output.ts";

export function warnOfRepoProblems({ repos }: Listing): void {
  for (const { name, problem } of repos) {
    if (problem) warn(`${name}: ${problem.text}${problem.hint ? `; ${problem.hint}` : ""}`);
  }
}

/** The table of `kk ls`. An empty one says on stderr what to do next. */
export function listingLines(listing: Listing, { allRepos = false } = {}): Line[] {
  const { repos, threads, repoId, threadId } = listing;
  if (repos.length === 0) remark("no repos: run `kk init` in one");
  else if (threads.length === 0 && !repos.some(({ problem }) => problem))
    remark("no threads: `kk new` makes one");
  return listLines(threads, {
    now: Date.now(),
    currentId: threadId,
    repoColumn: allRepos || repoId === null,
  });
}
