import type { Part } from "../controller-contract.ts";

export type DeliverPart = Part<object>;
export type DeliveryApi = object;
