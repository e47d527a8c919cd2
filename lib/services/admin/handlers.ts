import type { AdminMethods } from "../../../wire/methods/admin.ts";
import type { Handlers } from "../handler.ts";
import { auditLog, threadAudit } from "./audit.ts";
import { setConfig, showConfig } from "./config.ts";
import { logRevset, logStack, threadStatus } from "./history.ts";
import { initRepo, unregisterRepo } from "./repos.ts";

export const adminHandlers: Handlers<AdminMethods> = {
  "repo.init": initRepo,
  "repo.unregister": unregisterRepo,
  "log.stack": logStack,
  "log.revset": logRevset,
  "thread.status": threadStatus,
  "config.show": showConfig,
  "config.set": setConfig,
  "doctor.github": ({ world, repo, env }) => world.forge.check(repo?.id ?? null, env),
  "audit.log": auditLog,
  "thread.audit": threadAudit,
};
