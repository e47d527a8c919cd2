import { adminMethods } from "./admin.ts";
import { agentMethods } from "./agent.ts";
import { cascadeMethods } from "./cascade.ts";
import { deliverMethods } from "./deliver.ts";
import { gatewayMethods } from "./gateway.ts";
import { publishMethods } from "./publish.ts";
import { summaryMethods } from "./summaries.ts";
import { threadsMethods } from "./threads.ts";
import { transcriptMethods } from "./transcript.ts";

/** Every request that the daemon serves. Clients import only its type. */
export const METHODS = {
  ...gatewayMethods,
  ...summaryMethods,
  ...adminMethods,
  ...threadsMethods,
  ...cascadeMethods,
  ...agentMethods,
  ...transcriptMethods,
  ...publishMethods,
  ...deliverMethods,
};

export type Methods = typeof METHODS;
export type MethodName = keyof Methods;
