import { createHash } from "node:crypto";
import type { DescribeResult } from "../../../wire/methods/publish.ts";
import { harnessNamed } from "../../adapters/harnesses/index.ts";
import { anyOf, asUser, readDiff, readOutgoing } from "../../adapters/jj/outgoing.ts";
import { repoJj } from "../../adapters/jj/repo-files.ts";
import { describe } from "../../adapters/jj/rewrites.ts";
import { byCommit } from "../../adapters/jj/workspaces.ts";
import { loadConfig } from "../../config/load.ts";
import { KikiError } from "../../model/errors.ts";
import { commitsAbove } from "../../model/own-commits.ts";
import {
  descriptionFrom,
  descriptionQuestion,
  essenceOf,
  isKikis,
  nameFrom,
  nameQuestion,
} from "../../model/publish/descriptions.ts";
import { headOf, type RepoView } from "../../model/repo-view.ts";
import { shellQuote } from "../../model/text.ts";
import { type Thread, takesCascades } from "../../model/thread.ts";
import { firstFree } from "../../model/threads/names.ts";
import type { Environment } from "../../ports/run.ts";
import type { ThreadContext } from "../controller-contract.ts";
import { withLock } from "../with-lock.ts";

export interface DescribeOptions {
  env: Environment;
  /** A person asked, so kiki's descriptions are written afresh even where the diff is the same. */
  asked: boolean;
  signal?: AbortSignal;
  progress?(step: string): void;
}

const ANSWER_TIMEOUT_MS = 120_000;

const hash = (text: string) => createHash("sha256").update(text.trim()).digest("hex");

/** A thread made with `--from` may stand on another workspace's head, which is not its to describe. */
function ownCommits(view: RepoView, { workspaceName, follows }: Thread) {
  const head = headOf(view, workspaceName);
  if (!head) return [];
  const chain = commitsAbove(view, head.commit, [follows?.base]);
  const heads = new Set(view.workspaces.values());
  const foreign = chain.findIndex(({ commit }) => commit !== head.commit && heads.has(commit));
  return foreign < 0 ? chain : chain.slice(0, foreign);
}

/** The model sees diffs and nothing else: no prompt, no transcript, and no tool to find them with. */
export async function describeThread(
  context: ThreadContext,
  options: DescribeOptions,
): Promise<DescribeResult> {
  const { world, repo, db, threadId, parts } = context;
  const { env, asked, signal } = options;
  const thread = await context.thread();
  if (!takesCascades(thread)) {
    throw new KikiError(
      "refused",
      `${thread.name} is ${thread.lifecycle}`,
      `see \`kk status ${shellQuote(thread.name)}\``,
    );
  }
  const jj = asUser(repoJj(world, repo, "describe"), env);
  const { agent, autorename } = loadConfig({ home: world.home, repo, env }).config;
  const ask = (question: { prompt: string; schema: object }) => {
    const harness = [thread.harness, agent.default_harness].map(harnessNamed).find((each) => each.ask);
    if (!harness?.ask) {
      const hint = "run `kk config set agent.default_harness claude-code`, or `codex`";
      throw new KikiError("refused", "the shell harness has no model to write a description", hint);
    }
    const model = autorename.model ?? undefined;
    return harness.ask(
      { ...question, cwd: thread.workspace, env, model, signal, tools: "none", timeoutMs: ANSWER_TIMEOUT_MS },
      world.run,
    );
  };

  /** What was pushed is left alone: a new description would need a force-push. */
  const readRevisions = async (only?: string) => {
    const view = await world.watcher.view(repo.id);
    const own = ownCommits(view, await context.thread()).filter(({ change }) => !only || change === only);
    const revset = `${anyOf(own.map(({ commit }) => byCommit(commit)))} & mutable() ~ ::remote_bookmarks()`;
    const written = await db.writtenDescriptions(threadId);
    const revisions = [];
    for (const commit of await readOutgoing(jj, view.operation, revset)) {
      if (commit.empty || commit.conflict || commit.divergent) continue;
      const diff = await readDiff(jj, view.operation, commit.id);
      const last = written.find(({ changeId }) => changeId === commit.changeId);
      const ours = isKikis(commit.description, hash(commit.description), last);
      revisions.push({ ...commit, diff, diffHash: hash(essenceOf(diff)), last, ours });
    }
    return revisions;
  };

  await parts.cascade.steps.recordEdits();
  const result: DescribeResult = { described: [], name: null };
  const revisions = await readRevisions();
  for (const { changeId, diff, diffHash, last, ours } of revisions) {
    if (!ours || (!asked && last?.diffHash === diffHash)) continue;
    options.progress?.("asking the model");
    const description = descriptionFrom(await ask(descriptionQuestion(diff)));
    await context.step(async () => {
      await parts.cascade.steps.recordEdits();
      await withLock(world, repo.id, "write", async () => {
        const [now] = await readRevisions(changeId);
        if (!now?.ours || now.diffHash !== diffHash) return;
        // Both texts count as kiki's until jj has the new one, in case of a crash between.
        const textHashes = [hash(description), hash(now.description)];
        await db.saveWrittenDescription(threadId, { changeId, textHashes, diffHash: "" });
        await describe(jj, byCommit(now.id), description);
        await db.saveWrittenDescription(threadId, { changeId, textHashes: [hash(description)], diffHash });
        result.described.push({ change: changeId, description });
      });
    });
  }

  const needsName = async () => (await context.thread()).unnamed && !(await db.publication(threadId)).pushed;
  if (autorename.enabled && revisions.length > 0 && (await needsName())) {
    const input = (each: typeof revisions) => each.map(({ diffHash }) => diffHash).join();
    const wanted = nameFrom(await ask(nameQuestion(revisions.map(({ diff }) => diff).join(""))));
    await context.step(async () => {
      await parts.cascade.steps.recordEdits();
      if (!(await needsName()) || input(await readRevisions()) !== input(revisions)) return;
      const { bookmarks } = await world.watcher.view(repo.id);
      const names = (await db.threads()).map(({ name }) => name);
      result.name = firstFree(wanted, (name) => names.includes(name) || bookmarks.has(name));
      await parts.lifecycle.steps.rename(result.name);
    });
  }
  return result;
}
