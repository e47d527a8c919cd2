export const adminSchema = "";

export const adminTransactions = {};
