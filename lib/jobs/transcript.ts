export const transcriptJobs = {};
