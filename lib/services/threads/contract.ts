import type { Part } from "../controller-contract.ts";

export type LifecyclePart = Part<object>;

