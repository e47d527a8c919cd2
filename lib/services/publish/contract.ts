import type { Part } from "../controller-contract.ts";

export type PublishPart = Part<object>;
export type ForgeApi = object;
