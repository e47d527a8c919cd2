export const publishSchema = "";

export const publishTransactions = {};
