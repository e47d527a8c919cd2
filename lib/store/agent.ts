export const agentSchema = "";

export const agentTransactions = {};
