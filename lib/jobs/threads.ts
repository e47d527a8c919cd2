export const threadsJobs = {};
