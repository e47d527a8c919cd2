import type { PublishResult, publishMethods } from "../../../wire/methods/publish.ts";
import { KikiError } from "../../model/errors.ts";
import { awaitsRemoteUpdate } from "../../model/publish/merge.ts";
import { livePull, planPublish } from "../../model/publish/plan.ts";
import { summarizePull } from "../../model/publish/publication.ts";
import { shellQuote } from "../../model/text.ts";
import { publishSaga, remoteUpdateSaga } from "../../sagas/publish.ts";
import { runSaga } from "../../sagas/runner.ts";
import { takeInSaga } from "../../sagas/take-in.ts";
import { type Call, type Handlers, planned } from "../handler.ts";
import { closingHandlers } from "./closing.ts";
import { type Desk, notePollFailure, REMOTE_UPDATE, refreshPulls } from "./desk.ts";
import {
  gatherSomething,
  type PlanRequest,
  type PublishData,
  planFor,
  planHolds,
  planOptions,
} from "./planning.ts";
import { pollMs, type Site } from "./site.ts";

type Methods = typeof publishMethods;
type Publishing = Methods["thread.publish"] | Methods["thread.remoteUpdate"];

function requestOf(args: {
  downstack: boolean;
  refresh: boolean;
  ready?: boolean;
  title?: string | undefined;
}): PlanRequest {
  const { downstack, refresh, ready = false, title } = args;
  return { kind: downstack ? "publish downstack" : "publish", refresh, ready, title: title?.trim() };
}

export function forgeHandlers(deskOf: (repoId: string) => Desk): Handlers<Omit<Methods, "thread.describe">> {
  const atDesk = <Result>(
    { repo, env }: Pick<Call<Publishing>, "repo" | "env">,
    work: (site: Site) => Promise<Result>,
  ) => deskOf(repo.id).work(env, work);

  const publishing = <M extends Publishing>(
    saga: typeof publishSaga,
    request: (call: Call<M>) => PlanRequest,
  ) =>
    planned<M, PublishData>({
      journaled: true,
      plan(call) {
        call.progress("asking GitHub, and sealing the work");
        const { repo, env, thread } = call as Call<Publishing>;
        return atDesk({ repo, env }, (site) => planFor(site, thread, request(call)));
      },
      holds: (call, data) => atDesk(call as Call<Publishing>, (site) => planHolds(site, data)),
      run: (call, data) =>
        atDesk(call as Call<Publishing>, (site) => carryOut(site, call as Call<Publishing>, saga, data)),
    });

  async function carryOut(
    site: Site,
    call: Call<Publishing>,
    saga: typeof publishSaga,
    data: PublishData | null,
  ) {
    const { world, repo, db, env } = site;
    const host = { world, repoId: repo.id, context: site, progress: call.progress };
    const start = { threadId: call.thread.id, approvalId: call.approvalId };
    await world.coordinator.rememberEnvironment(`forge:${repo.id}`, env);
    try {
      if (data?.kind === "take-in") await runSaga(host, takeInSaga, { ...start, state: data });
      if (data?.kind === "push") await runSaga(host, saga, { ...start, state: { ...data, prepared: null } });
    } finally {
      deskOf(repo.id).watch(pollMs(site));
    }
    const entries = data && (data.kind === "push" ? data.outgoing : data.incoming);
    const threads: PublishResult["threads"] = [];
    for (const { threadId, name } of entries ?? [{ threadId: call.thread.id, name: call.thread.name }]) {
      const publication = await db.publication(threadId);
      const { pushed, pull } = publication;
      threads.push({
        name,
        branch: pushed?.branch ?? "",
        base: pull?.base ?? "",
        pr: summarizePull(publication),
      });
    }
    const outcome: PublishResult["outcome"] = data
      ? data.kind === "push"
        ? "published"
        : "taken in"
      : "up to date";
    return { outcome, threads };
  }

  return {
    ...closingHandlers(deskOf),

    "publish.drafts": (call) =>
      atDesk(call, async (site) => {
        call.progress("asking GitHub, and sealing the work");
        const request = requestOf(call.args);
        const gathered = await gatherSomething(site, call.thread, request);
        if (gathered.incoming.length > 0) return [];
        // Every refusal comes before the editor, but for those about the text, which the editor is there to mend.
        const untitled = gathered.candidates.map((each) => ({
          ...each,
          text: { title: each.name, body: "" },
        }));
        planPublish(untitled, await planOptions(site, gathered, request));
        return gathered.candidates
          .filter((candidate) => request.refresh || !livePull(candidate))
          .map(({ threadId, name, base, text }) => ({ threadId, name, base, text }));
      }),

    async "publish.keepText"({ world, thread, args: { title, body } }) {
      await world.repoDb(thread.repoId).patchPublication(thread.id, { unsentText: { title, body } });
      return null;
    },

    "thread.publish": publishing<Methods["thread.publish"]>(publishSaga, ({ args }) => requestOf(args)),

    "thread.remoteUpdate": publishing<Methods["thread.remoteUpdate"]>(remoteUpdateSaga, ({ thread }) => {
      if (awaitsRemoteUpdate(thread)) return REMOTE_UPDATE;
      throw new KikiError(
        "refused",
        `${thread.name} waits for no remote update`,
        `run \`kk publish ${shellQuote(thread.name)}\``,
      );
    }),

    async "thread.comments"(call) {
      const db = call.world.repoDb(call.repo.id);
      const stored = await db.publication(call.thread.id);
      if (call.args.fresh && stored.pull) {
        await atDesk(call, (site) => refreshPulls(site, [stored])).catch((error) =>
          notePollFailure({ db }, call.thread.id, error),
        );
        deskOf(call.repo.id).watch(pollMs(call));
      }
      const publication = await db.publication(call.thread.id);
      const [pr, { pull }] = [summarizePull(publication), publication];
      return {
        pr: pr && pull && { ...pr, title: pull.title },
        comments: pull?.comments ?? [],
        more: pull?.moreComments ?? false,
      };
    },
  };
}
