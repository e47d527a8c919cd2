import type { AnyHandlers } from "../handler.ts";

export const agentHandlers: AnyHandlers = {};
