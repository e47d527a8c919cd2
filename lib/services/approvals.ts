import { createHash, randomBytes } from "node:crypto";
import { type Plan, type WaitingPlan, waitingPlanOf } from "../model/approval.ts";
import { plainText } from "../model/text.ts";
import type { World } from "./world.ts";

const APPROVAL_LIFE_MS = 12 * 60 * 60 * 1000;

export interface ApprovalRequest {
  /** Approving calls this method's handler with these arguments, as the user. */
  method: string;
  args: unknown;
  repoId: string | null;
  threadId: string | null;
  requestedBy: string;
  plan: Plan;
}

export const approvalStore = (world: World, repoId: string | null) =>
  repoId ? world.repoDb(repoId) : world.userDb;

export function digestOf({ method, args, repoId, threadId, requestedBy, plan }: ApprovalRequest): string {
  const bound = [method, args, repoId, threadId, requestedBy, plan.title, plan.lines, plan.data ?? null];
  return createHash("sha256").update(JSON.stringify(bound)).digest("hex");
}

/** Leaves a plan waiting for the user. A plan that kiki itself proposes is `requestedBy: "kiki"`. */
export async function requestApproval(
  world: World,
  request: ApprovalRequest,
  notify = true,
): Promise<WaitingPlan> {
  const { plan, ...binding } = request;
  const id = randomBytes(4).toString("hex");
  const opened = await approvalStore(world, request.repoId).openApproval({
    ...binding,
    id,
    state: "waiting",
    digest: digestOf(request),
    title: plainText(plan.title),
    lines: plan.lines.map(plainText),
    data: plan.data ?? null,
    expiresAt: new Date(Date.now() + APPROVAL_LIFE_MS).toISOString(),
  });
  if (notify && opened.id === id) {
    const { repoId, threadId, title } = opened;
    world.emit("notification", {
      kind: "approval_waiting",
      repoId,
      threadId,
      title,
      body: `kk approve ${id}`,
    });
  }
  return waitingPlanOf(opened);
}
