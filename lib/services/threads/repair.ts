// Every way to mend one thread: the lifecycle's own, the cascade's, and those for an undelivered note.
import { realpathSync } from "node:fs";
import { findMovedWorkspace, holdsWorkspace, inspectDirectory } from "../../adapters/workspace/inspect.ts";
import type { Plan, RepairPlan } from "../../model/approval.ts";
import { KikiError } from "../../model/errors.ts";
import { firstLine, shellQuote } from "../../model/text.ts";
import { isLive, type Thread } from "../../model/thread.ts";
import { faultPlans, type Leads, renamedBookmark } from "../../model/threads/faults.ts";
import { repairSaga } from "../../sagas/repair.ts";
import { approveCode, codePlan, unapprovedCode } from "./committed-code.ts";
import type { Teardown } from "./contract.ts";
import { hasRepo } from "./directory.ts";
import { close, destroy, reopen } from "./operations.ts";
import { type Destruction, planClose, planDestroy } from "./plan-teardown.ts";
import { checkProjections, revive } from "./projections.ts";
import type { Scope } from "./scope.ts";
import { reopenChoices } from "./starting-points.ts";

/** `data` is that of the approval, for a way that has one. */
interface Way extends RepairPlan {
  plan?(): Promise<Plan | null>;
  apply(data: unknown): Promise<unknown>;
  /** It opens a journal, which claims the approval. */
  journaled?: boolean;
}

async function leadsFor(scope: Scope, thread: Thread): Promise<Leads> {
  const { repo, db } = scope.context;
  const isAstray = thread.faults.some((reason) => reason.startsWith("Workspace"));
  const { found, recordedAt } = inspectDirectory(repo.root, thread);
  const linked = found && holdsWorkspace(found.path, repo.root, thread.workspaceName) ? found.path : null;
  const [moved, another] = isAstray ? findMovedWorkspace(repo.root, thread) : [];
  const taken = (await db.claimants()).map(({ bookmark }) => bookmark);
  return {
    path: recordedAt ?? linked ?? (another ? null : (moved ?? null)),
    bookmark: renamedBookmark(thread, await scope.view(), taken),
  };
}

function directoryToAdopt({ context }: Scope, thread: Thread, path: string | null): string {
  const again = "run the command again with --path <its directory>";
  if (!path)
    throw new KikiError("failed", `kiki cannot tell where the workspace of ${thread.name} is now`, again);
  if (!holdsWorkspace(path, context.repo.root, thread.workspaceName)) {
    throw new KikiError("failed", `${path} does not hold the workspace of ${thread.name}`, again);
  }
  return realpathSync(path);
}

/** For a way that runs `workspace.setup`. */
function withApprovedCode(
  scope: Scope,
  apply: () => Promise<unknown>,
): Pick<Way, "plan" | "apply" | "journaled"> {
  const { world, repo } = scope.context;
  return {
    journaled: true,
    plan: async () => codePlan(repo, await unapprovedCode(world, repo, scope.needEnv())),
    async apply(digests) {
      if (digests) await approveCode(world, repo, digests as string[]);
      await apply();
    },
  };
}

async function lifecycleWays(scope: Scope, path?: string): Promise<Way[]> {
  await checkProjections(scope);
  const thread = await scope.context.thread();
  const { keepLog } = await scope.context.db.workspaceRecord(thread.id);
  const failure = {
    problem: `${thread.lifecycle}: ${firstLine(thread.error?.message ?? "")}`,
    destructive: true,
    journaled: true,
  };
  const closing = {
    plan: () => planClose(scope),
    apply: (data: unknown) => close(scope, data as Teardown),
    journaled: true,
  };
  const destroying = {
    plan: () => planDestroy(scope, { keepLog, abandonRevisions: false }),
    apply: (data: unknown) => destroy(scope, data as Destruction),
  };
  switch (thread.lifecycle) {
    case "CreateFailed":
      return [
        {
          ...failure,
          ...destroying,
          name: "discard",
          effect: "Removes the thread, and whatever was made of it.",
        },
      ];
    case "CloseFailed":
      return [{ ...failure, ...closing, name: "retry-close", effect: "Finishes closing it." }];
    case "DestroyFailed":
      return [{ ...failure, ...destroying, name: "retry-destroy", effect: "Finishes destroying it." }];
    case "Closed": {
      const choices = await reopenChoices(scope, thread);
      return Array.isArray(choices)
        ? choices.map((each) => ({ ...each, ...withApprovedCode(scope, () => reopen(scope, false, each)) }))
        : [];
    }
  }
  if (thread.faults.length === 0 || !hasRepo(scope)) return [];
  const leads = await leadsFor(scope, thread);
  return faultPlans(thread, await scope.view(), leads).map((plan): Way => {
    const mend = (adopted: string | null = null) =>
      scope.run(repairSaga, { plan: plan.name, adopted, start: null });
    if (plan.name === "close") return { ...plan, ...closing };
    if (plan.name === "restart-session") return { ...plan, apply: () => revive(scope) };
    if (plan.name === "recreate-workspace") return { ...plan, ...withApprovedCode(scope, mend) };
    const adoptsPath = plan.name === "adopt-path" || plan.name === "adopt-moved-directory";
    const adopted = () => (adoptsPath ? directoryToAdopt(scope, thread, path ?? leads.path) : null);
    return {
      ...plan,
      journaled: true,
      apply: () => mend(plan.name === "adopt-rename" ? leads.bookmark : adopted()),
    };
  });
}

async function allWays(scope: Scope, path?: string): Promise<Way[]> {
  const { cascade, agent } = scope.context.parts;
  const own = await lifecycleWays(scope, path);
  if (!isLive(await scope.context.thread()) || !hasRepo(scope)) return own;
  return [
    ...own,
    ...(await cascade.steps.cascadeRepairs()).map((plan) => ({
      ...plan,
      apply: () => cascade.steps.applyCascadeRepair(plan.name),
    })),
    ...(await agent.steps.deliveryRepairs()).map((plan) => ({
      ...plan,
      apply: () => agent.steps.applyDeliveryRepair(plan.name),
    })),
  ];
}

export async function repairPlans(scope: Scope): Promise<RepairPlan[]> {
  return (await allWays(scope)).map(({ name, problem, effect, destructive }) => ({
    name,
    problem,
    effect,
    destructive,
  }));
}

async function wayNamed(scope: Scope, name: string, path?: string): Promise<Way> {
  const ways = await allWays(scope, path);
  const way = ways.find((each) => each.name === name);
  if (way) return way;
  const thread = await scope.context.thread();
  const names = ways.map((each) => each.name).join(", ");
  const why = names ? `its plans are ${names}` : "it needs no repair";
  throw new KikiError(
    "refused",
    `${name} does not fit ${thread.name}: ${why}`,
    `run \`kk repair ${shellQuote(thread.name)}\``,
  );
}

export async function planRepair(scope: Scope, name: string): Promise<Plan | null> {
  const way = await wayNamed(scope, name);
  if (way.plan) return way.plan();
  const title = `Apply ${name} to ${scope.context.repo.name}/${(await scope.context.thread()).name}?`;
  return way.destructive ? { title, lines: [way.problem, ...way.effect.split("\n")], data: null } : null;
}

export async function applyRepair(scope: Scope, name: string, data: unknown, path?: string): Promise<void> {
  const way = await wayNamed(scope, name, path);
  const { db } = scope.context;
  const { approvalId } = scope.by;
  if (way.destructive && !approvalId)
    throw new KikiError("refused", `${name} needs an approval`, "run the command again");
  if (way.journaled || !approvalId) return void (await way.apply(data));
  await db.claimApproval(approvalId);
  await way.apply(data).finally(() => db.endApproval(approvalId));
}
