import type { AnyHandlers } from "../handler.ts";

export const adminHandlers: AnyHandlers = {};
