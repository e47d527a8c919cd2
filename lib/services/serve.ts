import type { Outcome } from "../../wire/protocol.ts";
import type { Approval, Plan } from "../model/approval.ts";
import { KikiError } from "../model/errors.ts";
import type { Place } from "../model/target.ts";
import { type ApprovalRequest, approvalStore, digestOf, requestApproval } from "./approvals.ts";
import type { AnyHandlers, Call, PlannedHandler } from "./handler.ts";
import type { World } from "./world.ts";

type AnyPlanned = Partial<PlannedHandler<never, unknown>> & Pick<PlannedHandler<never, unknown>, "run">;

/** A checked request, as the gateway hands it to the actor that serves its method. */
export interface Errand extends Place, Pick<Call, "args" | "caller" | "env" | "cwd" | "pid"> {
  callId: string;
  method: string;
  requestedBy: string;
  interactive: boolean;
  needsApproval: "no" | "if-planned" | "yes";
  /** Shown when approval is needed and the handler has no plan of its own. */
  plainPlan: Plan<null> | null;
  /** The plan that the user has just confirmed. */
  approval: Approval | null;
}

function bind(errand: Errand, plan: Plan): ApprovalRequest {
  const { method, args, repo, thread, requestedBy } = errand;
  return { method, args, repoId: repo?.id ?? null, threadId: thread?.id ?? null, requestedBy, plan };
}

async function stillFits(handler: AnyPlanned, call: Call<never>, errand: Errand, approval: Approval) {
  if (handler.holds && approval.data !== null) return handler.holds(call, approval.data);
  const plan = (await handler.plan?.(call)) ?? errand.plainPlan;
  const { repoId, threadId } = approval;
  return plan !== null && digestOf({ ...bind(errand, plan), repoId, threadId }) === approval.digest;
}

async function carryOut(handler: AnyPlanned, call: Call<never>, errand: Errand, approval: Approval) {
  const store = approvalStore(call.world, approval.repoId);
  try {
    if (!(await stillFits(handler, call, errand, approval))) {
      const message = "things have changed since that plan was made, so nothing was done";
      throw new KikiError("failed", message, "run the command again for a new plan");
    }
    if (!handler.journaled) await store.claimApproval(approval.id);
    return await handler.run(call, approval.data);
  } finally {
    // The plan may have been to unregister the repo that held it.
    await store.endApproval(approval.id).catch(() => {});
  }
}

async function outcomeOf(handler: AnyPlanned, call: Call<never>, errand: Errand): Promise<Outcome> {
  if (errand.approval) return { result: await carryOut(handler, call, errand, errand.approval) };
  const ownPlan = errand.needsApproval === "no" ? null : await handler.plan?.(call);
  const plan = ownPlan ?? (errand.needsApproval === "yes" ? errand.plainPlan : null);
  if (!plan) return { result: await handler.run(call, null) };
  return { approval: await requestApproval(call.world, bind(errand, plan), !errand.interactive) };
}

/** The one path from a wire method to its handler, through its plan and approval if it has them. */
export function serving(world: World, handlers: AnyHandlers): (errand: Errand) => Promise<Outcome> {
  const open = new Map<string, AbortController>();
  world.on("call.abandoned", ({ callId }) => open.get(callId)?.abort());

  return async (errand) => {
    const found = handlers[errand.method];
    if (!found) throw new Error(`${world.actor} has no handler for ${errand.method}`);
    const { callId, args, repo, thread, caller, env, cwd, pid, approval } = errand;
    const abandoned = new AbortController();
    const call = {
      ...{ world, args, repo, thread, caller, env, cwd, pid },
      approvalId: approval?.id ?? null,
      signal: abandoned.signal,
      progress: (step: string) => world.emit("call.progress", { callId, step }),
    };
    open.set(callId, abandoned);
    try {
      const handler = (typeof found === "function" ? { run: found } : found) as AnyPlanned;
      return await outcomeOf(handler, call as Call<never>, errand);
    } finally {
      open.delete(callId);
    }
  };
}
