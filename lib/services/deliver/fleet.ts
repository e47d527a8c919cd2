import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { endGate } from "../../adapters/gate.ts";
import { bookmarkTip, exportToGit } from "../../adapters/jj/bookmark-move.ts";
import { setBookmark } from "../../adapters/jj/rewrites.ts";
import { type GateRun, gateReport, type Job, passed } from "../../model/deliver/delivery.ts";
import { fleetTrouble, isUnderWay, schedule } from "../../model/deliver/fleet.ts";
import type { FlowEvent } from "../../model/deliver/flow.ts";
import { startingPoint } from "../../model/repo-view.ts";
import { createThread } from "../threads/new.ts";
import { withLock } from "../with-lock.ts";
import { BRIEF_STEPS } from "./brief-steps.ts";
import {
  checkOut,
  type GatePlace,
  gateIn,
  moveGateWorkspace,
  removeGateWorkspace,
} from "./gate-workspace.ts";
import { targetTip } from "./merging.ts";
import type { DeliveryRun } from "./run.ts";

const GIVE_WAY = { stepMs: 25, limitMs: 3000 };

async function makeTarget(run: DeliveryRun): Promise<void> {
  const { world, repo, jj, delivery } = run;
  if (!delivery.ownsTarget || run.jobs.some(({ progress }) => progress.step && progress.thread)) return;
  await withLock(world, repo.id, "write", async () => {
    if (await bookmarkTip(run, delivery.target)) return;
    const trunk = (await world.watcher.view(repo.id)).trunk;
    if (trunk) await bookmarkTip(run, trunk.name);
    const start = delivery.startsAt ?? startingPoint(await world.watcher.view(repo.id));
    await setBookmark(jj, delivery.target, start);
    await exportToGit(jj);
  });
}

/** A gate outlives a daemon that is killed. */
async function endEarlierGates(run: DeliveryRun): Promise<void> {
  await removeGateWorkspace(run);
  for (const { progress } of run.jobs) {
    const mayRun = progress.step === "proving" || progress.step === "gating";
    const thread = mayRun && (await run.db.findThread(progress.thread?.id ?? ""));
    if (thread) await endGate(run.world.run, { mark: run.delivery.id, directory: thread.workspace });
  }
}

/** Spares the first merge a whole checkout. If it fails here, that merge tries again and reports why. */
function makeGateWorkspaceEarly(run: DeliveryRun): Promise<void> {
  const make = async () => {
    if (!existsSync(run.delivery.gateWorkspace)) await moveGateWorkspace(run, (await targetTip(run)).commit);
  };
  return withLock(run.world, run.repo.id, "merge", make).catch(() => {});
}

/** A close holds up no brief, so it lets those that use the cores and the repo's lock go first, for a while. */
async function giveWay({ jobs }: DeliveryRun, signal: AbortSignal): Promise<void> {
  const isPressing = ({ progress }: Job) =>
    isUnderWay(progress) && progress.step !== "working" && progress.step !== "closing";
  const deadline = Date.now() + GIVE_WAY.limitMs;
  do await sleep(GIVE_WAY.stepMs);
  while (jobs.some(isPressing) && Date.now() < deadline && !signal.aborted);
}

async function carry(run: DeliveryRun, job: Job, signal: AbortSignal, onStep: () => void): Promise<void> {
  if (!job.progress.step) await run.record(job, { type: "started", at: Date.now() });
  while (job.progress.step && isUnderWay(job.progress) && !signal.aborted) {
    try {
      if (job.progress.step === "closing") await giveWay(run, signal);
      await run.record(job, await BRIEF_STEPS[job.progress.step](run, job, signal));
    } catch (error) {
      if (!signal.aborted) await run.record(job, { type: "stopped", trouble: run.troubleOf(error) });
    }
    onStep();
  }
}

/** Runs briefs until none can start and none is under way. */
export async function runFleet(run: DeliveryRun, signal: AbortSignal): Promise<FlowEvent> {
  await run.environment(signal);
  await makeTarget(run);
  await endEarlierGates(run);
  const going = new Set<string>();
  const jobs = new Map(run.jobs.map((job) => [job.brief.id, job]));
  const briefs = run.jobs.map((job) => job.brief);
  let early: Promise<void> | undefined;
  const afterStep = ({ brief, progress }: Job) => {
    if (progress.commit) return run.wakeFleet?.();
    const allAtWork = () => [...going].every((id) => jobs.get(id)?.progress.step === "working");
    if (!early && brief.gate !== null && allAtWork()) early = makeGateWorkspaceEarly(run);
  };
  await new Promise<void>((resolve, reject) => {
    run.wakeFleet = () => {
      const progress = new Map(run.jobs.map((job) => [job.brief.id, job.progress]));
      for (const id of signal.aborted ? [] : schedule(briefs, progress, going, run.delivery.parallel)) {
        const job = jobs.get(id) as Job;
        going.add(id);
        carry(run, job, signal, () => afterStep(job)).then(() => {
          going.delete(id);
          if (job.progress.trouble && going.size > 0)
            run.notify(`${id} needs a person`, job.progress.trouble);
          run.wakeFleet?.();
        }, reject);
      }
      if (going.size === 0) resolve();
    };
    run.wakeFleet();
  }).finally(() => {
    run.wakeFleet = undefined;
    return early;
  });
  const trouble = fleetTrouble(run.jobs.map((job) => job.progress));
  return trouble ? { type: "failed", trouble } : { type: "shipped" };
}

/** Runs every gate on the final tip, since one brief can break another. Then the result becomes a thread. */
export async function finalCheck(run: DeliveryRun, signal: AbortSignal): Promise<FlowEvent> {
  const { world, repo, delivery } = run;
  const env = await run.environment(signal);
  const tip = await targetTip(run);
  const results = new Map<string, GateRun>();
  const failures: string[] = [];
  let place: GatePlace | undefined;
  for (const { brief } of run.jobs) {
    if (brief.gate === null) continue;
    place ??= await checkOut(run, tip.commit, signal);
    const gate =
      results.get(brief.gate) ?? (await gateIn(run, place, brief.gate, "on the final tip", signal));
    results.set(brief.gate, gate);
    await run.db.saveGateRun(delivery.id, brief.id, gate);
    if (!passed(gate)) failures.push(`${brief.id}: ${gateReport(gate)}`);
  }
  if (failures.length > 0) {
    const how = delivery.manifest ? "Add a brief that mends it to the manifest, or commit" : "Commit";
    const next = `${how} a fix on ${delivery.target}, then run \`kk deliver resume\`.`;
    return { type: "failed", trouble: { error: failures.join("\n"), next } };
  }
  if (delivery.ownsTarget) {
    const { target, resultThreadId: id } = delivery;
    const request = { id, name: target, numbered: true, from: tip.commit, adoptBookmark: target };
    const thread =
      (await run.madeThread(id, signal)) ??
      (
        await createThread(
          world,
          repo,
          { ...request, harness: "shell", harnessArgs: [], agent: "now" },
          { env },
        )
      ).thread;
    await run.save({ resultThread: thread.name });
  }
  return { type: "checked" };
}
