export const deliverSchema = "";

export const deliverTransactions = {};
