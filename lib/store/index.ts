import { adminTransactions } from "./admin.ts";
import { agentTransactions } from "./agent.ts";
import { approvalTransactions } from "./approvals.ts";
import { auditTransactions } from "./audit.ts";
import { deliverTransactions } from "./deliver.ts";
import { intentTransactions } from "./intents.ts";
import { journalTransactions } from "./journals.ts";
import { lifecycleTransactions } from "./lifecycle.ts";
import { operationTransactions } from "./operations.ts";
import { publishTransactions } from "./publish.ts";
import { registryTransactions } from "./registry.ts";
import { threadTransactions } from "./threads.ts";
import { transcriptTransactions } from "./transcript.ts";
import type { Tx } from "./tx.ts";

const inBoth = { ...auditTransactions, ...approvalTransactions, ...adminTransactions };

export const USER_TRANSACTIONS = { ...inBoth, ...registryTransactions };

export const REPO_TRANSACTIONS = {
  ...inBoth,
  ...threadTransactions,
  ...journalTransactions,
  ...intentTransactions,
  ...operationTransactions,
  ...lifecycleTransactions,
  ...agentTransactions,
  ...transcriptTransactions,
  ...publishTransactions,
  ...deliverTransactions,
};

type Offered<Transactions> = {
  [Name in keyof Transactions]: Transactions[Name] extends (tx: Tx, ...args: infer Args) => infer Result
    ? (...args: Args) => Result
    : never;
};

export type UserStore = Offered<typeof USER_TRANSACTIONS>;
export type RepoStore = Offered<typeof REPO_TRANSACTIONS>;
