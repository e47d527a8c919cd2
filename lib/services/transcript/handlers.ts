import { randomBytes } from "node:crypto";
import type { transcriptMethods } from "../../../wire/methods/transcript.ts";
import { typedRevision } from "../../adapters/jj/log.ts";
import { repoJj } from "../../adapters/jj/repo-files.ts";
import { JjError } from "../../adapters/jj/runner.ts";
import { readCommits } from "../../adapters/jj/view.ts";
import { KikiError } from "../../model/errors.ts";
import { plainText } from "../../model/text.ts";
import type { ThreadKey } from "../../model/thread.ts";
import type { Selection, TranscriptEntry } from "../../model/transcript/entry.ts";
import { type Call, type Handlers, planned } from "../handler.ts";
import type { World } from "../world.ts";
import { threadDiff } from "./diff.ts";
import { ingest } from "./ingest.ts";
import { timeline } from "./timeline.ts";

type Methods = typeof transcriptMethods;

const PAGE_ENTRIES = 1000;
const MOST_TICKETS = 1000;
const PRIVATE = "It holds what was said to that thread's agent, and what the agent answered.";

/** Each lets one process go on reading one transcript. They end with the daemon. */
const tickets = new Map<string, { thread: ThreadKey; pid: number }>();

/** A page at a time, so that the store serves others in between. */
async function select(world: World, thread: ThreadKey, selection: Selection, most: number) {
  const pages: TranscriptEntry[][] = [];
  let { before } = selection;
  for (let left = most; left > 0; ) {
    const limit = Math.min(left, PAGE_ENTRIES);
    const page = await world.repoDb(thread.repoId).transcriptPage(thread.id, { ...selection, before }, limit);
    if (page.length === 0) break;
    pages.push(page);
    before = page[0]?.id;
    left -= page.length;
  }
  return pages.reverse().flat();
}

async function selectionOf({
  world,
  repo,
  thread,
  args,
}: Call<Methods["transcript.read"]>): Promise<Selection> {
  const { change, range, search, withoutKiki } = args;
  const resolve = async (typed: string, revset: string) => {
    const { operation } = await world.watcher.view(repo.id);
    const commits = await readCommits(repoJj(world, repo, "read"), operation, revset).catch((error) => {
      if (!(error instanceof JjError)) throw error;
      throw new KikiError(
        "failed",
        `"${plainText(typed)}" names no change`,
        "`kk log` shows the thread's changes",
      );
    });
    return commits.map((commit) => commit.change);
  };
  const revision = (typed: string) => typedRevision(typed || "@", thread.workspaceName);

  if (range?.every((end) => /^\d{0,7}$/.test(end))) {
    const [first, last] = range;
    return { search, withoutKiki, after: Number(first) - 1, before: last ? Number(last) + 1 : undefined };
  }
  if (range) {
    const revset = `${range[0] && revision(range[0])}..${revision(range[1])}`;
    return { search, withoutKiki, changes: await resolve(range.join(".."), revset) };
  }
  if (change === undefined) return { search, withoutKiki };
  // A change that was abandoned or squashed since is unknown to jj, and still has its entries.
  const [tied] = /^[k-z]+$/.test(change) ? await select(world, thread, { changes: [change] }, 1) : [];
  return { search, withoutKiki, changes: tied ? [change] : await resolve(change, revision(change)) };
}

export const transcriptHandlers: Handlers<Methods> = {
  "transcript.read": planned<Methods["transcript.read"], null>({
    plan: async ({ repo, thread }) => ({
      title: `Read the transcript of ${repo.name}/${thread.name}?`,
      lines: [PRIVATE, "It is printed once. Nothing changes."],
      data: null,
    }),
    async run(call) {
      const { world, repo, thread, args } = call;
      call.progress("reading the agent's record");
      await ingest(world, thread, timeline(world, repo));
      const entries = await select(world, thread, await selectionOf(call), args.recent ?? Infinity);
      const sources = await world.repoDb(repo.id).transcriptSources(thread.id);
      return { entries, skipped: sources.reduce((sum, { skipped }) => sum + skipped, 0) };
    },
  }),

  "transcript.open": planned<Methods["transcript.open"], null>({
    plan: async ({ repo, thread }) => ({
      title: `Read the transcript of ${repo.name}/${thread.name}?`,
      lines: [PRIVATE, "This overlay can show it until you leave. Nothing changes."],
      data: null,
    }),
    async run({ world, repo, thread, pid }) {
      // A closed thread has no tail to take in its last words.
      ingest(world, thread, timeline(world, repo)).catch((error) =>
        world.log("could not read a transcript", error),
      );
      const ticket = randomBytes(16).toString("hex");
      tickets.set(ticket, { thread, pid });
      if (tickets.size > MOST_TICKETS) tickets.delete(tickets.keys().next().value ?? "");
      return { ticket };
    },
  }),

  async "transcript.page"({ world, args: { ticket, most, ...selection }, pid }) {
    const held = tickets.get(ticket);
    if (held?.pid !== pid)
      throw new KikiError("refused", "this transcript is no longer open", "press t to ask again");
    return select(world, held.thread, selection, most ?? Infinity);
  },

  "thread.diff": threadDiff,
};
