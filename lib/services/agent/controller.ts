import type { ThreadContext } from "../controller-contract.ts";
import type { AgentPart } from "./contract.ts";

export function agentPart({ parts, db }: ThreadContext): AgentPart {
  return {
    steps: { deliveryRepairs: async () => [], applyDeliveryRepair: async () => {} },
    async sync() {
      await parts.cascade.reconcile({ lastLook: async () => true });
      const { owed } = await parts.cascade.backlog();
      await db.advanceIntents(
        owed.map(({ id }) => id),
        "Acknowledged",
      );
      return { queued: false, notes: owed.flatMap(({ note }) => note ?? []) };
    },
  };
}
