import type { threadsMethods } from "../../../wire/methods/threads.ts";
import { isOpen } from "../../model/thread.ts";
import { closeSaga } from "../../sagas/close.ts";
import { createSaga } from "../../sagas/create.ts";
import { destroySaga } from "../../sagas/destroy.ts";
import { renameSaga } from "../../sagas/rename.ts";
import { reopenSaga } from "../../sagas/reopen.ts";
import { repairSaga } from "../../sagas/repair.ts";
import { resumeSaga, type Saga } from "../../sagas/runner.ts";
import type { ThreadContext } from "../controller-contract.ts";
import { type Call, planned } from "../handler.ts";
import { approveCode, codePlan, unapprovedCode } from "./committed-code.ts";
import type { LifecyclePart, Requester, Teardown } from "./contract.ts";
import { survey } from "./directory.ts";
import { close, create, destroy, rename, reopen } from "./operations.ts";
import { launchEnvironment, outcomeOf } from "./outcome.ts";
import { type Destruction, planClose, planDestroy } from "./plan-teardown.ts";
import { checkProjections, revive } from "./projections.ts";
import { applyRepair, planRepair, repairPlans } from "./repair.ts";
import { Scope } from "./scope.ts";
import { ThreadSession } from "./session.ts";

type Methods = typeof threadsMethods;
type AnyCall = Pick<Call, "env" | "pid" | "approvalId" | "progress"> & { args: object };

export const LIFECYCLE_SAGAS = [
  createSaga,
  closeSaga,
  reopenSaga,
  destroySaga,
  renameSaga,
  repairSaga,
] as Saga<Scope, unknown>[];

export function lifecyclePart(context: ThreadContext): LifecyclePart {
  const { world, db, repo, threadId } = context;
  const key = { repoId: repo.id, id: threadId };
  const session = new ThreadSession(context);
  let latest: Promise<unknown> = Promise.resolve();

  /** One command at a time. Hooks still get their turn between its steps. */
  function inTurn<Result>(
    by: Requester,
    work: (scope: Scope) => Promise<Result>,
    progress?: (step: string) => void,
  ) {
    const result = latest.then(() => work(new Scope(context, session, by, progress)));
    latest = result.catch(() => {});
    return result;
  }

  /** For another actor. Its progress goes out under the thread's id. */
  async function forActor<Result>(by: Requester, work: (scope: Scope) => Promise<Result>) {
    const env = by.env ?? (await world.coordinator.environment(threadId));
    const progress = (step: string) => world.emit("call.progress", { callId: threadId, step });
    return inTurn({ ...by, env }, work, progress).finally(retireIfClosed);
  }

  async function forCall<Result>(call: AnyCall, work: (scope: Scope) => Promise<Result>) {
    const { terminal } = call.args as Pick<Requester, "terminal">;
    const by = {
      env: await launchEnvironment(world, call.env),
      pid: call.pid,
      approvalId: call.approvalId,
      terminal,
    };
    return inTurn(by, work, call.progress).finally(retireIfClosed);
  }

  async function retireIfClosed(): Promise<void> {
    const thread = await db.findThread(threadId);
    if (!thread || !isOpen(thread)) world.retire();
  }

  const isBeingMade = async () => (await db.findThread(threadId))?.lifecycle === "Creating";
  const reported = (work: (scope: Scope) => Promise<unknown>) => async (scope: Scope) => {
    await work(scope);
    return outcomeOf(world, key, scope.remarks);
  };

  const handlers = {
    // A thread that is still being made can be entered, to watch or answer its setup.
    "thread.switch": async (call: Call<Methods["thread.switch"]>) =>
      call.thread.lifecycle === "Creating" && call.thread.session.id
        ? outcomeOf(world, key, { notes: [], warnings: [] })
        : forCall(call, reported(revive)),
    "thread.close": planned<Methods["thread.close"], Teardown>({
      journaled: true,
      plan: (call) => forCall(call, planClose),
      // The saga checks the files and the head, once nothing can change them.
      holds: async ({ thread }) => isOpen(thread),
      run: (call, teardown) =>
        forCall(call, async (scope) => ({ closed: [call.thread.name], ...(await close(scope, teardown)) })),
    }),
    "thread.reopen": planned<Methods["thread.reopen"], string[]>({
      journaled: true,
      plan: async ({ env }) => codePlan(repo, await unapprovedCode(world, repo, env)),
      async run(call, digests) {
        if (digests) await approveCode(world, repo, digests);
        return forCall(
          call,
          reported((scope) => reopen(scope, call.args.fresh)),
        );
      },
    }),
    "thread.rename": (call: Call<Methods["thread.rename"]>) =>
      forCall(
        { ...call, approvalId: null },
        reported((scope) => rename(scope, call.args.name)),
      ),
    "thread.destroy": planned<Methods["thread.destroy"], Destruction>({
      journaled: true,
      plan: (call) => forCall(call, (scope) => planDestroy(scope, call.args)),
      run: (call, approved) =>
        forCall(call, async (scope) => ({
          name: call.thread.name,
          ...(await destroy(scope, approved as Destruction)),
        })),
    }),
    "repair.apply": planned<Methods["repair.apply"], unknown>({
      journaled: true,
      plan: (call) => forCall(call, (scope) => planRepair(scope, call.args.plan)),
      run: (call, data) =>
        forCall(call, async (scope) => {
          await applyRepair(scope, call.args.plan, data, call.args.path);
          return scope.remarks;
        }),
    }),
  };

  const kiki = { env: null };
  let recovery: Promise<void> = Promise.resolve();
  return {
    handlers,
    steps: {
      create: (creation, by) => forActor(by, (scope) => create(scope, creation)),
      recovered: () => recovery,
      planClose: () => forActor(kiki, planClose),
      close: (teardown, by) => forActor(by, (scope) => close(scope, teardown)),
      rename: (name) => forActor(kiki, (scope) => rename(scope, name)),
      checkProjections: () => inTurn(kiki, checkProjections),
      repairPlans: async () => ((await isBeingMade()) ? [] : forActor(kiki, repairPlans)),
      copiedFiles: async () => Object.keys((await db.workspaceRecord(threadId)).copies),
      untrackedFiles: () => forActor(kiki, async (scope) => (await survey(scope)).sorting.kept),
    },
    start() {
      recovery = inTurn(kiki, async (scope) => {
        if (!(await db.journals()).some((journal) => journal.threadId === threadId)) return;
        for (const saga of LIFECYCLE_SAGAS) await resumeSaga(scope.host, saga);
        await retireIfClosed();
      });
      return recovery;
    },
    startProgram: (program, { callerEnv, isAgent }) =>
      context.step(() => session.startProgram(program, callerEnv, isAgent)),
    stopProgram: () => session.stopProgram(),
    isProgramRunning: () => session.isProgramRunning(),
    lastLines: (count) => session.lastLines(count),
  };
}
