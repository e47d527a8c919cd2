import { scanWorkspace } from "../adapters/workspace/scan.ts";

export const threadsJobs = { scanWorkspace };
