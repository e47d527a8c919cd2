import { randomUUID } from "node:crypto";
import { protectBookmark } from "../../adapters/jj/briefs.ts";
import { jjIn } from "../../adapters/jj/runner.ts";
import { type GateRun, gateReport, type Job, passed } from "../../model/deliver/delivery.ts";
import type { BriefEvent, Step } from "../../model/deliver/fleet.ts";
import { briefPrompt, retryPrompt } from "../../model/deliver/prompts.ts";
import { scopeSetback } from "../../model/deliver/scope.ts";
import { KikiError } from "../../model/errors.ts";
import { commitsBetween, revisionOf } from "../../model/repo-view.ts";
import { shellQuote } from "../../model/text.ts";
import { isOpen, type Thread } from "../../model/thread.ts";
import type { AgentProgress } from "../agent/contract.ts";
import { workspaceEnvironment } from "../threads/furnish.ts";
import { createThread } from "../threads/new.ts";
import { gateIn } from "./gate-workspace.ts";
import { merge, targetTip, UNRESOLVED } from "./merging.ts";
import type { DeliveryRun } from "./run.ts";

type BriefStep = (run: DeliveryRun, job: Job, signal: AbortSignal) => Promise<BriefEvent>;

const create: BriefStep = async (run, job, signal) => {
  const { world, repo, delivery } = run;
  const env = await run.environment(signal);
  let thread = job.progress.thread && (await run.madeThread(job.progress.thread.id, signal));
  if (!thread) {
    const tip = await targetTip(run);
    const [id, name] = [randomUUID(), job.brief.id];
    await run.note(job, { thread: { id, name }, base: revisionOf(tip) });
    const { harness, harnessArgs } = delivery;
    const request = { id, name, numbered: true, from: tip.commit, harness, harnessArgs };
    ({ thread } = await createThread(world, repo, { ...request, agent: "later" }, { env }));
  }
  await run.note(job, { thread: { id: thread.id, name: thread.name } });
  await protectBookmark(jjIn(world.run, thread.workspace, "deliver"), delivery.target);
  return { type: "created" };
};

async function gateInThread(
  run: DeliveryRun,
  job: Job,
  thread: Thread,
  when: GateRun["when"],
  signal: AbortSignal,
) {
  if (job.brief.gate === null) return null;
  const callerEnv = await run.environment(signal);
  const env = {
    ...callerEnv,
    ...workspaceEnvironment(run.repo, thread.workspace, thread.port, run.settings(callerEnv).config),
  };
  const gate = await gateIn(run, { directory: thread.workspace, env }, job.brief.gate, when, signal);
  await run.db.saveGateRun(run.delivery.id, job.brief.id, gate);
  return gate;
}

/** Records the thread's edits, and lists the paths that differ from the target's commit under them. */
async function survey(run: DeliveryRun, job: Job, thread: Thread) {
  const { head } = await run.world.controller(thread).recordEdits();
  const view = await run.world.watcher.view(run.repo.id);
  const below = [...(view.bookmarks.get(run.delivery.target) ?? []), job.progress.base?.commit ?? ""];
  const own = commitsBetween(view, below, head.commit);
  const isUntouched = own.every(({ blank }) => blank);
  return {
    head,
    paths: isUntouched ? [] : await run.changedPaths(own.at(-1)?.parents[0] ?? head.commit, head.commit),
  };
}

const prove: BriefStep = async (run, job, signal) => {
  const thread = await run.openThread(job);
  const gate = await gateInThread(run, job, thread, "before the work", signal);
  const { head, paths } = await survey(run, job, thread);
  await run.note(job, { litter: paths.length ? { paths, at: head.commit } : null });
  return { type: gate && passed(gate) ? "passed-too-soon" : "proved" };
};

const prompt: BriefStep = async (run, job, signal) => {
  const { brief, progress } = job;
  const thread = await run.openThread(job);
  await run.environment(signal);
  const text = progress.setback ? retryPrompt(brief, progress.setback) : briefPrompt(brief);
  await run.world
    .controller(thread)
    .send({ text, id: `${run.delivery.id}:${thread.id}:${progress.attempts}` });
  return { type: "prompted" };
};

function agentWhen(
  run: DeliveryRun,
  job: Job,
  signal: AbortSignal,
  isOver: (agent: AgentProgress) => boolean,
) {
  return run.until(["status.changed", "thread.changed"], job.progress.thread?.id, signal, async () => {
    const agent = await run.world.controller(await run.openThread(job)).agentProgress();
    return isOver(agent) ? agent : null;
  });
}

/** An agent that waits for an answer, or that a person has interrupted to steer it, is still at work. */
const awaitTurn: BriefStep = async (run, job, signal) => {
  const { state, block, reason, exitCode } = await agentWhen(run, job, signal, (agent) =>
    agent.block
      ? !["permission", "question"].includes(agent.block)
      : ["finished", "exited"].includes(agent.state),
  );
  if (state === "finished" || block === "conflict") return { type: "turn-ended" };
  const name = shellQuote(job.progress.thread?.name ?? "");
  const cause = reason ?? `the agent exited with ${exitCode}`;
  throw new KikiError("failed", cause, `look into it with \`kk switch ${name}\``);
};

const check: BriefStep = async (run, job, signal) => {
  await agentWhen(run, job, signal, ({ state }) => state !== "working");
  const thread = await run.openThread(job);
  const before = await survey(run, job, thread);
  if (before.head.conflict) return { type: "sent-back", setback: UNRESOLVED };
  const known = job.progress.litter;
  const touched = new Set(known ? await run.changedPaths(known.at, before.head.commit) : []);
  const litter = new Set(known?.paths.filter((path) => !touched.has(path)));
  const work = new Set(before.paths.filter((path) => !litter.has(path)));
  const strayed = scopeSetback(job.brief.scope, [...work]);
  if (strayed) return { type: "sent-back", setback: strayed };

  const gate = await gateInThread(run, job, thread, "after the work", signal);
  const { head } = await run.world.controller(thread).recordEdits();
  for (const path of await run.changedPaths(before.head.commit, head.commit))
    if (!work.has(path)) litter.add(path);
  await run.note(job, { litter: litter.size ? { paths: [...litter], at: head.commit } : null });
  if (gate && !passed(gate)) return { type: "sent-back", setback: gateReport(gate) };
  return work.size ? { type: "passed" } : { type: "sent-back", setback: "nothing was changed." };
};

/** The brief has shipped, whatever happens here. A thread that will not close stays as an ordinary one. */
const close: BriefStep = async (run, job) => {
  const thread = await run.db.findThread(job.progress.thread?.id ?? "");
  if (thread && isOpen(thread)) {
    // So that the close leaves no empty commit behind, and followers keep the work under them.
    await run.db.recordMerge({ threadId: thread.id, commit: null, changes: [], leftOver: [] });
    await run.world
      .controller(thread)
      .close(null, { env: null })
      .catch((error) => run.world.log(`closing the shipped thread ${thread.id}`, error));
  }
  return { type: "closed" };
};

export const BRIEF_STEPS: Record<Step, BriefStep> = {
  creating: create,
  proving: prove,
  prompting: prompt,
  working: awaitTurn,
  gating: check,
  merging: merge,
  closing: close,
};
