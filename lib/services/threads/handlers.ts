import type { AnyHandlers } from "../handler.ts";

export const threadsHandlers: AnyHandlers = {};
