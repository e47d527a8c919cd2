import type { Part } from "../controller-contract.ts";

export type TranscriptPart = Part<object>;
