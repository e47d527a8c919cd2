import * as v from "valibot";
import type { ConfigProblem } from "../../lib/config/layer.ts";
import type { ConfigKey, Layer } from "../../lib/config/schema.ts";
import type { Repo } from "../../lib/model/repo.ts";
import type { ThreadSummary } from "../../lib/model/summary.ts";
import type { AuditEntry } from "../../lib/store/admin.ts";
import type { LogRevision } from "../../lib/view/log.ts";
import { method, returns } from "../method.ts";

export interface Registration extends Repo {
  alreadyRegistered: boolean;
  threads: { active: number; closed: number };
  /** The repo's database. */
  state: string;
}

export interface ThreadStatus {
  thread: ThreadSummary;
  /** What jj prints, or null where that was not asked for or there is no workspace. */
  status: string | null;
  diff: string | null;
}

export interface ConfigReport {
  values: { key: ConfigKey; value: unknown; layer: Layer; origin: string | null }[];
  files: { layer: Layer; file: string }[];
  warnings: ConfigProblem[];
  errors: ConfigProblem[];
}

export type AuditListing = { rows: (AuditEntry & { repo: string | null; thread: string | null })[] };

const text = v.optional(v.string());
const no = v.optional(v.boolean(), false);
const absolutePath = v.pipe(v.string(), v.startsWith("/"));
const auditFilter = {
  since: v.optional(v.pipe(v.string(), v.isoTimestamp())),
  method: text,
  outcome: text,
  limit: v.optional(v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(1_000_000)), 200),
};
const server = "coordinator";

export const adminMethods = {
  "repo.init": method({
    input: v.object({ root: absolutePath }),
    output: returns<Registration>(),
    target: "none",
    server,
    user: "allowed",
    agent: "proposal",
    summary: ({ root }) => root,
    proposal: ({ root }) => [`Registers ${root} with kiki.`],
  }),
  "repo.unregister": method({
    /** `repo` is its root or its name. */
    input: v.object({ repo: v.string(), keepState: no }),
    output: returns<{ repo: Repo; kept: string[] }>(),
    target: "none",
    server,
    user: "approval",
    agent: "proposal",
    summary: ({ repo, keepState }) => `${repo}${keepState ? " --keep-state" : ""}`,
  }),
  /** The own revisions of the caller's thread and of its ancestors, by thread id. */
  "log.stack": method({
    input: v.object({}),
    output: returns<Record<string, LogRevision[]>>(),
    target: "repo",
    server,
    user: "allowed",
    agent: "own-repo",
  }),
  "log.revset": method({
    input: v.object({ revset: v.string() }),
    output: returns<LogRevision[]>(),
    target: "repo",
    server,
    user: "allowed",
    agent: "own-repo",
  }),
  "thread.status": method({
    input: v.object({ thread: text, jj: no, diff: v.optional(v.picklist(["patch", "stat"])) }),
    output: returns<ThreadStatus>(),
    target: "thread",
    server,
    user: "allowed",
    agent: "own-thread",
  }),
  "config.show": method({
    input: v.object({}),
    output: returns<ConfigReport>(),
    target: "repo-if-any",
    server,
    user: "allowed",
    agent: "proposal",
    proposal: () => ["Shows kiki's configuration."],
  }),
  /** No `value` removes the key. */
  "config.set": method({
    input: v.object({ key: v.string(), value: text, layer: v.picklist(["user", "repo", "committed"]) }),
    output: returns<ConfigReport & { file: string; changed: boolean }>(),
    target: "repo-if-any",
    server,
    user: "allowed",
    agent: "proposal",
    summary: ({ key, layer }) => `${key} (${layer})`,
    proposal: ({ key, value, layer }) => [
      `${value === undefined ? `Removes ${key}` : `Sets ${key} to ${value}`} in the ${layer} configuration.`,
    ],
  }),
  "doctor.github": method({
    input: v.object({}),
    output: returns<{ ok: boolean; text: string; hint?: string | undefined }[]>(),
    target: "repo-if-any",
    server,
    user: "allowed",
    agent: "proposal",
    proposal: () => ["Checks gh, its login and the repo's remote."],
  }),
  "audit.log": method({
    input: v.object({ ...auditFilter, user: no, allRepos: no }),
    output: returns<AuditListing>(),
    target: "repo-if-any",
    server,
    user: "approval",
    agent: "proposal",
  }),
  "thread.audit": method({
    input: v.object({ ...auditFilter, thread: text }),
    output: returns<AuditListing>(),
    target: "thread",
    server,
    user: "approval-from-outside",
    agent: "own-thread",
  }),
};

export type AdminMethods = typeof adminMethods;
