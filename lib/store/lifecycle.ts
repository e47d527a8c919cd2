export const lifecycleSchema = "";

export const lifecycleTransactions = {};
