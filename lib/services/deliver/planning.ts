import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { harnessNamed } from "../../adapters/harnesses/index.ts";
import { replaceFile } from "../../adapters/replace-file.ts";
import { readTextFile } from "../../adapters/text-file.ts";
import { type AnswerFormat, DELTA, DRAFT, REVIEW } from "../../model/deliver/answers.ts";
import { jobsFor } from "../../model/deliver/delivery.ts";
import { applyDelta, draftText } from "../../model/deliver/draft.ts";
import type { FlowEvent } from "../../model/deliver/flow.ts";
import { lintManifest } from "../../model/deliver/lint.ts";
import {
  decomposerPrompt,
  deltaPrompt,
  type PlanningInput,
  reviewerPrompt,
} from "../../model/deliver/prompts.ts";
import { errorData, KikiError } from "../../model/errors.ts";
import { type DeliveryRun, digest } from "./run.ts";

const PLANNER_TIMEOUT_MS = 30 * 60 * 1000;

export function writeManifest(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  replaceFile(file, text);
}

const manifestText = ({ delivery }: DeliveryRun) => readTextFile(delivery.manifest ?? "", "manifest");
const epicText = ({ delivery }: DeliveryRun) => (delivery.epic ? readTextFile(delivery.epic, "epic") : null);

/** What a model got wrong may come right if it is asked again. */
function checked<Result>(read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw new KikiError("failed", errorData(error).message, "make the epic clearer if that may help");
  }
}

async function ask<Answer>(
  run: DeliveryRun,
  prompt: string,
  format: AnswerFormat<Answer>,
  signal: AbortSignal,
) {
  const { name, args } = run.delivery.planner;
  const env = await run.environment(signal);
  const question = { prompt, schema: format.schema, cwd: run.repo.root, env, args, signal };
  const answer = await harnessNamed(name).ask?.(
    { ...question, timeoutMs: PLANNER_TIMEOUT_MS },
    run.world.run,
  );
  signal.throwIfAborted();
  return checked(() => format.read(answer));
}

function planningInput(run: DeliveryRun): PlanningInput {
  const { feedback } = run.delivery.flow;
  return {
    epic: epicText(run) ?? "",
    revision: feedback.length ? { draft: manifestText(run), feedback } : null,
  };
}

/** A draft is always kiki's own file, so that a manifest of the user's is never written over. */
async function drafted(run: DeliveryRun, text: string, briefs: number): Promise<FlowEvent> {
  const manifest = run.manifestFile("draft");
  writeManifest(manifest, text);
  await keep(run, manifest, text);
  return { type: "drafted", briefs };
}

async function keep(run: DeliveryRun, manifest: string, text: string) {
  const lint = lintManifest(text);
  await run.save(
    { manifest, digest: digest(text) },
    lint.manifest ? jobsFor(lint.manifest.briefs, run.jobs) : undefined,
  );
  return lint;
}

export async function decompose(run: DeliveryRun, signal: AbortSignal): Promise<FlowEvent> {
  const draft = await ask(run, decomposerPrompt(planningInput(run)), DRAFT, signal);
  return drafted(run, draftText(draft), draft.briefs.length);
}

const shippedIds = ({ jobs }: DeliveryRun) =>
  jobs.filter((job) => job.progress.commit).map((job) => job.brief.id);

function approvedEarlier(run: DeliveryRun): string | null {
  const earlier = run.delivery.extends;
  return earlier && readTextFile(run.manifestFile("approved", earlier), "approved manifest");
}

export async function redecompose(run: DeliveryRun, signal: AbortSignal): Promise<FlowEvent> {
  const approved = approvedEarlier(run) ?? "";
  const delta = await ask(run, deltaPrompt(planningInput(run), approved, shippedIds(run)), DELTA, signal);
  const text = checked(() => applyDelta(approved, delta, run.delivery.id));
  return drafted(run, text, delta.briefs.length);
}

export async function lint(run: DeliveryRun): Promise<FlowEvent> {
  const { problems } = await keep(run, run.delivery.manifest ?? "", manifestText(run));
  return { type: "linted", problems };
}

export async function review(run: DeliveryRun, signal: AbortSignal): Promise<FlowEvent> {
  const approved = approvedEarlier(run);
  const fixed = [...new Set([...(approved ? lintManifest(approved).ids : []), ...shippedIds(run)])];
  const prompt = reviewerPrompt(epicText(run), manifestText(run), fixed);
  return { type: "reviewed", review: await ask(run, prompt, REVIEW, signal) };
}
