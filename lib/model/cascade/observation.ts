import type { Assessment } from "./classify.ts";
import type { Intent } from "./intent.ts";
import { EMPTY_REPORT } from "./note.ts";

type Observed = Pick<Intent, "kind" | "state" | "from" | "to" | "head" | "stale" | "waitingFor" | "obstacle">;

function observed({ need, head, disk, incoming }: Assessment): Observed | null {
  const detected: Observed = {
    ...{ kind: "NativeRewrite", state: "Detected", from: disk.commit, to: head.commit, head: head.commit },
    ...{ stale: incoming.length > 0, waitingFor: null, obstacle: null },
  };
  switch (need.kind) {
    case "AlreadyAligned":
      return null;
    case "Untidy":
      return detected;
    case "Waiting":
      return { ...detected, waitingFor: need.parent };
    case "TopologyDiverged":
      return { ...detected, kind: need.kind, state: need.kind, obstacle: need.obstacle };
    default:
      return { ...detected, kind: need.kind, from: need.from, to: need.to.commit };
  }
}

/** What a thread's unmoved intent becomes in the light of an assessment; null if it stays as it is. */
export function observe(
  current: Intent | null,
  assessment: Assessment,
  fresh: Pick<Intent, "id" | "threadId" | "createdAt">,
): Intent | null {
  if (current?.state === "Reconciling") return null;
  const seen = observed(assessment);
  if (!seen) return current && { ...current, state: "Superseded" };
  if (!current) {
    return {
      ...fresh,
      ...seen,
      operation: assessment.operation,
      report: EMPTY_REPORT,
      note: null,
      conflicted: false,
    };
  }
  // Trying again is pointless until the history changes, or someone asks.
  if (current.state === "RecoveryRequired" && current.to === seen.to && current.head === seen.head)
    return null;
  const absorbed = { ...current, ...seen };
  return JSON.stringify(absorbed) === JSON.stringify(current) ? null : absorbed;
}
