import type { RepoSummary, ThreadSummary } from "../../lib/model/summary.ts";

export const NOW = Date.parse("2026-05-04T14:20:00Z");
export const ago = (seconds: number) => new Date(NOW - seconds * 1000).toISOString();

export const REPO: RepoSummary = {
  id: "r1",
  name: "shop",
  root: "/code/shop",
  trunk: "main",
  lastOperationAt: ago(12),
  problem: null,
};

/** A thread whose id is its name. */
export function summary(name: string, more: Partial<ThreadSummary> = {}): ThreadSummary {
  return {
    id: name,
    name,
    repo: REPO.name,
    repoId: REPO.id,
    harness: "claude-code",
    lifecycle: "Active",
    cascade: "in sync",
    agent: "idle",
    follows: null,
    parentId: more.follows ?? null,
    workspace: `/code/shop-kiki-${name}`,
    bookmark: name,
    session: name,
    head: "0123456789abcdef",
    checkpoint: "current",
    description: "",
    pr: null,
    remoteUpdatePending: false,
    lastActivity: ago(34),
    createdAt: ago(9000),
    agentSince: ago(34),
    merged: false,
    behindTrunk: 0,
    waits: [],
    model: null,
    contextPercent: null,
    ...more,
  };
}
