import type { publishMethods } from "../../../wire/methods/publish.ts";
import type { ClosedThreads } from "../../../wire/methods/threads.ts";
import { errorData, KikiError } from "../../model/errors.ts";
import { isOpen as isOpenPull } from "../../model/publish/pull-request.ts";
import { counted } from "../../model/text.ts";
import { isOpen, type Thread } from "../../model/thread.ts";
import { type Call, type Handlers, planned } from "../handler.ts";
import type { Teardown } from "../threads/contract.ts";
import { type Desk, refreshPulls } from "./desk.ts";

type Methods = Pick<typeof publishMethods, "pr.closeWithThread" | "threads.closeMerged">;

async function close(
  { world, env, pid }: Pick<Call, "world" | "env" | "pid">,
  thread: Thread,
  teardown: Teardown,
) {
  const remarks = await world.controller(thread).close(teardown, { env, pid });
  return { closed: [thread.name], ...remarks };
}

export function closingHandlers(deskOf: (repoId: string) => Desk): Handlers<Methods> {
  return {
    "pr.closeWithThread": planned<
      Methods["pr.closeWithThread"],
      { teardown: Teardown; pullId: string | null }
    >({
      async plan({ world, repo, thread, env }) {
        // Asking GitHub now means that a missing login or network stops the command before anything is closed.
        const { pull } = await deskOf(repo.id).work(env, async (site) => {
          await refreshPulls(site, [await site.db.publication(thread.id)]);
          return site.db.publication(thread.id);
        });
        const { title, lines, data } = await world.controller(thread).planClose();
        if (!pull || !isOpenPull(pull)) return { title, lines, data: { teardown: data, pullId: null } };
        const discarded = `PR #${pull.number} is closed on GitHub, without merging. Its branch stays.`;
        const others = lines.filter((line) => !line.startsWith("PR #"));
        return { title, lines: [...others, discarded], data: { teardown: data, pullId: pull.id } };
      },
      async run(call, data) {
        if (!data)
          throw new KikiError("refused", "closing needs an approval", "run `kk close --discard-pr` again");
        const result = await close(call, call.thread, data.teardown);
        if (!data.pullId) return result;
        await deskOf(call.repo.id).work(call.env, async ({ db, forge }) => {
          const { pull, destination } = await db.publication(call.thread.id);
          if (!pull || !destination || !isOpenPull(pull)) return;
          try {
            await forge.close(destination.host, pull.id);
            await db.patchPublication(call.thread.id, { pull: { ...pull, state: "closed" } });
            result.notes.push(`closed #${pull.number}`);
          } catch (error) {
            result.warnings.push(
              `#${pull.number} is still open (${errorData(error).message}); run \`gh pr close ${pull.url}\``,
            );
          }
        });
        return result;
      },
    }),

    "threads.closeMerged": planned<
      Methods["threads.closeMerged"],
      { threadId: string; teardown: Teardown }[]
    >({
      async plan({ world, repo, env, thread: here }) {
        const db = world.repoDb(repo.id);
        // What merged since the last poll counts too. Offline, what kiki knows will do.
        await deskOf(repo.id)
          .work(env, async (site) => refreshPulls(site, await db.polledPublications()))
          .catch((error) => world.log("looking for merges", error));
        const merged = (await db.threads()).filter((thread) => thread.merged && isOpen(thread));
        if (merged.length === 0) return null;
        // The caller's own session goes last.
        merged.sort((a, b) => Number(a.id === here?.id) - Number(b.id === here?.id));
        const plans = [];
        for (const thread of merged) {
          const { leftOver } = await db.publication(thread.id);
          const { lines, data } = await world.controller(thread).planClose();
          const all = [...lines, ...leftOver.map((commit) => `Not in the merge, and kept: ${commit}`)];
          plans.push({
            lines: ["", `${thread.name}:`, ...all.map((line) => `  ${line}`)],
            threadId: thread.id,
            teardown: data,
          });
        }
        return {
          title: `Close ${counted(merged.length, "merged thread")} of ${repo.name}?`,
          lines: plans.flatMap(({ lines }) => lines).slice(1),
          data: plans.map(({ threadId, teardown }) => ({ threadId, teardown })),
        };
      },
      async run(call, data) {
        const result: ClosedThreads = {
          closed: [],
          notes: data ? [] : ["no open thread has been merged"],
          warnings: [],
        };
        for (const { threadId, teardown } of data ?? []) {
          const thread = await call.world.repoDb(call.repo.id).thread(threadId);
          try {
            const { closed, notes, warnings } = await close(call, thread, teardown);
            result.closed.push(...closed);
            result.notes.push(...notes);
            result.warnings.push(...warnings);
          } catch (error) {
            result.warnings.push(`${thread.name} stays open: ${errorData(error).message}`);
          }
        }
        return result;
      },
    }),
  };
}
