import { recheckWorkspace, scanWorkspace } from "../adapters/workspace/scan.ts";

export const threadsJobs = { recheckWorkspace, scanWorkspace };
