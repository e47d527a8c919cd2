import { recheckWorkspace, surveyWorkspace } from "../adapters/workspace/scan.ts";

export const threadsJobs = { recheckWorkspace, surveyWorkspace };
