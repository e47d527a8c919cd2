import { adminSchema } from "./admin.ts";
import { agentSchema } from "./agent.ts";
import { approvalSchema } from "./approvals.ts";
import { auditSchema } from "./audit.ts";
import { deliverSchema } from "./deliver.ts";
import { intentSchema } from "./intents.ts";
import { journalSchema } from "./journals.ts";
import { lifecycleSchema } from "./lifecycle.ts";
import { operationSchema } from "./operations.ts";
import { publishSchema } from "./publish.ts";
import { registrySchema } from "./registry.ts";
import { threadSchema } from "./threads.ts";
import { transcriptSchema } from "./transcript.ts";

// A database's version is the number of entries applied to it. A released entry never changes: add one.

const inBoth = [auditSchema, approvalSchema, adminSchema];

export const USER_MIGRATIONS = [[...inBoth, registrySchema].join("\n")];

export const REPO_MIGRATIONS = [
  [
    ...inBoth,
    threadSchema,
    journalSchema,
    intentSchema,
    operationSchema,
    lifecycleSchema,
    agentSchema,
    transcriptSchema,
    publishSchema,
    deliverSchema,
  ].join("\n"),
];
