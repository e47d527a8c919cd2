export const transcriptMethods = {};
