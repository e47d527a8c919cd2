import { threadsJobs } from "./threads.ts";
import { transcriptJobs } from "./transcript.ts";

/** Stateless heavy work, run in a pool so that no actor stalls. */
export const JOBS = { ...threadsJobs, ...transcriptJobs };

export type Jobs = typeof JOBS;
