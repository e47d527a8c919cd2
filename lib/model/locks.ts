import type { LockRequest } from "../services/coordinator-contract.ts";

export interface Claim extends LockRequest {
  ticket: number;
}

const sameLock = (a: Claim, b: Claim) =>
  a.repoId === b.repoId && (a.kind === "merge") === (b.kind === "merge");
const excludes = (a: Claim, b: Claim) => sameLock(a, b) && (a.kind !== "checkout" || b.kind !== "checkout");

/** Which waiting claims to grant now: by rank, then in order of arrival, and none past one that it would delay. */
export function grantable(held: Claim[], waiting: Claim[]): Claim[] {
  const granted: Claim[] = [];
  const passedOver: Claim[] = [];
  for (const claim of waiting.toSorted((a, b) => (a.rank ?? 0) - (b.rank ?? 0))) {
    const blocked = [...held, ...granted, ...passedOver].some((other) => excludes(claim, other));
    (blocked ? passedOver : granted).push(claim);
  }
  return granted;
}
