// What is checked before each saga begins.
import { harnessNamed } from "../../adapters/harnesses/index.ts";
import { wasPushed } from "../../adapters/jj/workspaces.ts";
import { entryAt } from "../../adapters/workspace/move.ts";
import { refuseBrokenConfig } from "../../config/load.ts";
import { KikiError } from "../../model/errors.ts";
import { shellQuote } from "../../model/text.ts";
import { isOpen, type Thread } from "../../model/thread.ts";
import { bookmarkFor, checkedName, clashingBookmark, firstFree, slugOf } from "../../model/threads/names.ts";
import { closeSaga } from "../../sagas/close.ts";
import { createSaga } from "../../sagas/create.ts";
import { destroySaga } from "../../sagas/destroy.ts";
import { renameSaga } from "../../sagas/rename.ts";
import { reopenSaga } from "../../sagas/reopen.ts";
import { refuseUnapprovedCode } from "./committed-code.ts";
import type { Creation, Remarks, Teardown } from "./contract.ts";
import { type Destruction, followersOf, planClose } from "./plan-teardown.ts";
import { refuseUnlessLive } from "./projections.ts";
import type { Scope } from "./scope.ts";
import { type ReopenPlan, reopenChoices } from "./starting-points.ts";

const NOTHING_YET = { panes: [], copies: { paths: [], skipped: [] } };

export async function create(scope: Scope, { prompt, agent, ...creation }: Creation): Promise<Remarks> {
  scope.prompt = prompt;
  await scope.context.world.coordinator.rememberEnvironment(creation.thread.id, scope.needEnv());
  return scope.run(createSaga, { ...creation, ...NOTHING_YET, agent: agent === "later" ? "later" : "new" });
}

export async function close(scope: Scope, approved: Teardown | null): Promise<Remarks> {
  const teardown = approved ?? (await planClose(scope)).data;
  const thread = await scope.context.thread();
  if (!isOpen(thread)) refuseUnlessLive(thread);
  return scope.run(closeSaga, { teardown, before: thread.lifecycle });
}

export async function destroy(scope: Scope, destruction: Destruction): Promise<Remarks> {
  const { id, lifecycle } = await scope.context.thread();
  const [follower] = await followersOf(scope);
  if (follower)
    throw new KikiError("refused", `${follower.name} has begun to follow it`, "run the command again");
  const isBare = lifecycle === "Destroyed" || (await scope.context.db.workspaceRecord(id)).undone;
  return scope.run(destroySaga, { ...destruction, isBare, before: lifecycle });
}

export async function reopen(scope: Scope, fresh: boolean, chosen?: ReopenPlan): Promise<Remarks> {
  const { world, repo } = scope.context;
  const env = scope.needEnv();
  const thread = await scope.context.thread();
  const name = shellQuote(thread.name);
  if (thread.lifecycle !== "Closed") {
    refuseUnlessLive(thread);
    throw new KikiError("failed", `${thread.name} is not closed`, `run \`kk switch ${name}\``);
  }
  refuseBrokenConfig(scope.loaded);
  await refuseUnapprovedCode(world, repo, scope.loaded);
  harnessNamed(thread.harness).check(thread.harnessArgs, env, repo.root);
  if (entryAt(thread.workspace))
    throw new KikiError("failed", `${thread.workspace} is in the way`, "move it, then run the command again");
  if ((await scope.view()).workspaces.has(thread.workspaceName)) {
    const other = shellQuote(thread.workspaceName);
    throw new KikiError(
      "failed",
      `jj already has a workspace named ${thread.workspaceName}`,
      `rename it, or run \`jj workspace forget ${other}\``,
    );
  }
  const start = chosen?.start ?? (await reopenChoices(scope, thread));
  if (Array.isArray(start)) {
    const plans = start.map((plan) => `${plan.name}: ${plan.effect}`);
    const message = [`${thread.name} needs a place to start, as ${start[0]?.problem}`, ...plans].join("\n");
    throw new KikiError("needs-person", message, `run \`kk repair ${name} --apply <plan>\``);
  }
  await world.coordinator.rememberEnvironment(thread.id, env);
  const elsewhere = chosen ? { leavesParent: chosen.leavesParent } : null;
  return scope.run(reopenSaga, { start, elsewhere, ...NOTHING_YET, agent: fresh ? "new" : "resumed" });
}

export async function rename(scope: Scope, typed: string): Promise<Thread> {
  const { db } = scope.context;
  const name = checkedName(typed);
  const thread = await scope.context.thread();
  if (thread.lifecycle !== "Closed") refuseUnlessLive(thread);
  const others = (await db.claimants()).filter(({ id }) => id !== thread.id);
  if (others.some((other) => other.name === name)) {
    throw new KikiError("failed", `a thread named ${name} already exists`, "choose another name");
  }
  const slug = firstFree(slugOf(name) || thread.slug, (each) => others.some((other) => other.slug === each));
  const view = await scope.view();
  const isPublished =
    (await db.publication(thread.id)).pushed !== null ||
    (await wasPushed(scope.jj, view.operation, thread.bookmark));
  const to = isPublished ? thread.bookmark : bookmarkFor(name, slug);
  const taken = [...view.bookmarks.keys(), ...others.map(({ bookmark }) => bookmark)];
  const clash = isPublished
    ? undefined
    : clashingBookmark(
        to,
        taken.filter((each) => each !== thread.bookmark),
      );
  if (clash) throw new KikiError("failed", `the bookmark ${clash} is in the way`, "choose another name");
  if (isPublished) scope.remarks.notes.push(`its bookmark is published, so it stays ${thread.bookmark}`);
  await scope.run(renameSaga, { name, slug, bookmarks: { from: thread.bookmark, to } });
  return scope.context.thread();
}
