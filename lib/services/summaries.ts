import { setTimeout as sleep } from "node:timers/promises";
import type { summaryMethods } from "../../wire/methods/summaries.ts";
import { isAtOperation } from "../adapters/jj/repo-files.ts";
import { errorData, KikiError } from "../model/errors.ts";
import type { Repo } from "../model/repo.ts";
import type { RepoView } from "../model/repo-view.ts";
import { singleFlight } from "../model/single-flight.ts";
import { summarizeAll } from "../model/summarize.ts";
import type { RepoSummary, ThreadSummary, Wait } from "../model/summary.ts";
import { isOpen, type ThreadKey } from "../model/thread.ts";
import { eachRepo } from "./each-repo.ts";
import type { Handlers } from "./handler.ts";
import type { World } from "./world.ts";

/** How long a listing waits for jj before it shows the last view instead. */
const LISTING_PATIENCE_MS = 500;
/** Changes that come in a burst are pushed together. */
const PUSH_GAP_MS = 15;
/** With no client to see them, summaries are only kept ready for the next listing. */
const UNSEEN_DELAY_MS = 500;

export interface ProjectionApi {
  /** Up to date with every jj operation and every write so far. */
  summary(thread: ThreadKey): Promise<ThreadSummary>;
}

interface Summaries {
  repo: RepoSummary;
  threads: ThreadSummary[];
}

function problemOf(error: unknown): Wait {
  const { message, hint } = errorData(error);
  return { text: message, ...(hint && { hint }), needsPerson: true };
}

function repoSummaries(world: World, repo: Repo, audience: { present: boolean }) {
  const db = world.repoDb(repo.id);
  let view: RepoView | null = null;
  let viewProblem: Wait | null = null;
  let latest: Summaries | undefined;
  let pushed = "";
  let viewIsOld = true;
  let pushing = false;
  let unseen: NodeJS.Timeout | undefined;

  async function read(): Promise<Summaries> {
    const about = { id: repo.id, name: repo.name, root: repo.root, trunk: view?.trunk?.name ?? null };
    try {
      const [threads, intents, approvals, shares, frontier] = await Promise.all([
        ...([
          db.threads(),
          db.openIntents(),
          db.waitingApprovals(),
          db.statusShares(),
          db.frontier(),
        ] as const),
      ]);
      return {
        repo: { ...about, lastOperationAt: frontier?.at ?? null, problem: viewProblem },
        threads: summarizeAll({ repo, view, threads, intents, approvals, shares }),
      };
    } catch (error) {
      return { repo: { ...about, lastOperationAt: null, problem: problemOf(error) }, threads: [] };
    }
  }

  let changes = 0;
  const build = singleFlight(async (): Promise<Summaries> => {
    if (viewIsOld || !isAtOperation(repo.root, view?.operation)) {
      viewIsOld = false;
      latest = undefined;
      try {
        view = await world.cascade.settle(repo.id);
        viewProblem = null;
      } catch (error) {
        viewIsOld = true;
        viewProblem = problemOf(error);
      }
    }
    if (latest) return latest;
    const changesBefore = changes;
    const built = await read();
    if (changes === changesBefore) latest = built;
    const text = JSON.stringify(built);
    if (text !== pushed) world.emit("summaries", { repoId: repo.id, ...built });
    pushed = text;
    return built;
  });

  async function changed(inView: boolean): Promise<void> {
    changes++;
    latest = undefined;
    viewIsOld ||= inView;
    if (audience.present) return push();
    unseen ??= setTimeout(push, UNSEEN_DELAY_MS);
  }

  async function push(): Promise<void> {
    clearTimeout(unseen);
    unseen = undefined;
    if (pushing) return;
    pushing = true;
    for (let seen = -1; seen !== changes && !unseen; await sleep(PUSH_GAP_MS)) {
      seen = changes;
      await build();
    }
    pushing = false;
  }

  /** A slow repo shows what is stored, with its last view, rather than hold up a listing. */
  function forListing(): Promise<Summaries> {
    return new Promise((resolve, reject) => {
      const patience = setTimeout(() => resolve(read()), LISTING_PATIENCE_MS);
      build()
        .then(resolve, reject)
        .finally(() => clearTimeout(patience));
    });
  }

  void changed(true);
  return { build, changed, forListing, stop() {} };
}

/** Keeps the summaries that every client shows. */
export function summaries(world: World): { api: ProjectionApi; handlers: Handlers<typeof summaryMethods> } {
  const audience = { present: true };
  world.on("audience.changed", (news) => Object.assign(audience, news));
  const repos = eachRepo(world, (repo) => repoSummaries(world, repo, audience));
  for (const event of ["view.changed", "thread.changed"] as const)
    world.on(event, ({ repoId }) => repos.known(repoId)?.changed(true));
  for (const event of ["status.changed", "intents.changed", "approvals.changed"] as const) {
    world.on(event, ({ repoId }) => repos.known(repoId)?.changed(false));
  }

  async function summary({ repoId, id }: ThreadKey): Promise<ThreadSummary> {
    const { repo, threads } = await (await repos.of(repoId)).build();
    const found = threads.find((thread) => thread.id === id);
    if (found) return found;
    throw new KikiError(
      "failed",
      repo.problem?.text ?? "that thread no longer exists",
      repo.problem?.hint ?? "run `kk ls --all`",
    );
  }

  return {
    api: { summary },
    handlers: {
      "thread.summary": ({ thread }) => summary(thread),
      async "threads.list"({ repo, thread, args, caller }) {
        const wanted =
          repo && (!args.allRepos || caller.kind === "agent") ? [repo] : await world.userDb.repos();
        const all = await Promise.all(wanted.map(async ({ id }) => (await repos.of(id)).forListing()));
        return {
          repos: all.map((each) => each.repo),
          threads: all.flatMap(({ threads }) => (args.all ? threads : threads.filter(isOpen))),
          repoId: repo?.id ?? null,
          threadId: thread?.id ?? null,
        };
      },
    },
  };
}
