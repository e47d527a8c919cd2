import type { AnyHandlers } from "../handler.ts";

export const transcriptHandlers: AnyHandlers = {};
