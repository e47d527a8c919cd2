export const transcriptSchema = "";

export const transcriptTransactions = {};
