import { randomUUID } from "node:crypto";
import type { Repairs, threadsMethods } from "../../../wire/methods/threads.ts";
import { loadConfig } from "../../config/load.ts";
import { KikiError } from "../../model/errors.ts";
import type { Repo } from "../../model/repo.ts";
import { findThread } from "../../model/target.ts";
import { counted, shellCommand } from "../../model/text.ts";
import { isOpen, type Thread } from "../../model/thread.ts";
import { type Call, planned } from "../handler.ts";
import type { World } from "../world.ts";
import { approveCode, codePlan, unapprovedCode } from "./committed-code.ts";
import { createThread } from "./new.ts";
import { launchEnvironment, outcomeOf } from "./outcome.ts";

type Methods = typeof threadsMethods;
type CreateCall = Call<Methods["thread.create"]>;

const MAX_PROMPT_LINES = 40;

async function placeFor({ world, args, repo: here, thread }: CreateCall) {
  const repo = args.repo ? await world.repo(args.repo) : here;
  if (!repo)
    throw new KikiError(
      "failed",
      "this directory is not in a repo that kiki knows",
      "run `kk init` in the repo",
    );
  const inside = thread?.repoId === repo.id && isOpen(thread) ? thread : null;
  const named = async (name: string) =>
    findThread({ repos: [repo], threads: await world.repoDb(repo.id).threads() }, name, repo);
  const byDefault = args.follows === undefined && args.from === undefined ? inside : null;
  return { repo, inside, parent: typeof args.follows === "string" ? await named(args.follows) : byDefault };
}

/** All that an agent's request would have run as the user. */
function proposalLines(
  { name, from, harnessArgs, prompt }: CreateCall["args"],
  harness: string,
  parent: Thread | null,
): string[] {
  const text = prompt?.split("\n") ?? [];
  const rest =
    text.length > MAX_PROMPT_LINES ? [`… and ${counted(text.length - MAX_PROMPT_LINES, "more line")}`] : [];
  return [
    `Makes ${name ?? "a thread"}, ${parent ? `following ${parent.name}` : `starting at ${from ?? "the trunk"}`}.`,
    `Runs ${shellCommand([harness, ...harnessArgs])}${prompt ? ", and tells it:" : "."}`,
    ...[...text.slice(0, MAX_PROMPT_LINES), ...rest].map((line) => `  ${line}`),
  ];
}

async function repairsOf(world: World, repo: Repo, threads: Thread[]): Promise<Repairs[]> {
  return Promise.all(
    threads.map(async (thread) => ({
      id: thread.id,
      repo: repo.name,
      name: thread.name,
      plans: await world.controller(thread).repairPlans(),
    })),
  );
}

const openThreads = async (world: World, repo: Repo) =>
  (await world.repoDb(repo.id).threads()).filter(isOpen);

export const threadsHandlers = {
  "thread.create": planned<Methods["thread.create"], { digests: string[]; parentId: string | null }>({
    journaled: true,
    async plan(call) {
      const { world, args, env, caller } = call;
      const { repo, parent } = await placeFor(call);
      const harness =
        args.harness ?? loadConfig({ home: world.home, repo, env }).config.agent.default_harness;
      const code = await unapprovedCode(world, repo, env, harness);
      const plan = codePlan(repo, code);
      if (!plan && caller.kind === "user") return null;
      return {
        title: plan?.title ?? `Make a new thread in ${repo.name}?`,
        lines: [...(plan?.lines ?? []), ...proposalLines(args, harness, parent)],
        data: { digests: code.digests, parentId: parent?.id ?? null },
      };
    },
    // The plan names all that it approves, and the checks of a creation come after it.
    holds: async () => true,
    async run(call, approved) {
      const { world, args, pid, approvalId } = call;
      const { repo, inside, parent } = await placeFor(
        approved ? { ...call, args: { ...args, follows: approved.parentId } } : call,
      );
      if (approved) await approveCode(world, repo, approved.digests);
      const id = randomUUID();
      const by = { env: await launchEnvironment(world, call.env), pid, approvalId, terminal: args.terminal };
      const stop = world.on("call.progress", ({ callId, step }) => callId === id && call.progress(step));
      const { thread, ...remarks } = await createThread(
        world,
        repo,
        { ...args, id, parent, fromWorkspace: inside },
        by,
      ).finally(stop);
      return outcomeOf(world, thread, remarks);
    },
  }),

  "repair.list": async ({ world, repo, thread }: Call<Methods["repair.list"]>) =>
    repairsOf(world, repo, thread ? [thread] : await openThreads(world, repo)),

  async "repair.listAll"({ world }: Call<Methods["repair.listAll"]>) {
    const lists = (await world.userDb.repos()).map(async (repo) => {
      try {
        return await repairsOf(world, repo, await openThreads(world, repo));
      } catch (error) {
        // One damaged repo must not keep the others from coming back. `kk doctor` names it.
        world.log(`listing the repairs of ${repo.name}`, error);
        return [];
      }
    });
    return (await Promise.all(lists)).flat();
  },
};
