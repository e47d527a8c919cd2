/** What a person is shown, and what will then be done. All three fields go into the digest. */
export interface Plan<Data = unknown> {
  /** A question, such as "Close shop/auth?". */
  title: string;
  lines: string[];
  /** JSON that the method needs to carry the plan out. */
  data: Data;
}

/** A plan as clients see it. Its text is already safe to print. */
export interface WaitingPlan {
  id: string;
  digest: string;
  method: string;
  title: string;
  lines: string[];
  repoId: string | null;
  threadId: string | null;
  /** `user`, `kiki`, or `agent:<thread id>`. */
  requestedBy: string;
  expiresAt: string;
}

export interface Approval extends WaitingPlan {
  state: "waiting" | "claimed" | "used" | "void";
  args: unknown;
  data: unknown;
}

export function waitingPlanOf({ state, args, data, ...shown }: Approval): WaitingPlan {
  return shown;
}

/** A named way to mend a thread, as `kk repair` lists it. */
export interface RepairPlan {
  name: string;
  /** What is wrong. */
  problem: string;
  /** What applying it does. */
  effect: string;
  /** It deletes or rewrites, so it needs an approval. */
  destructive: boolean;
}
