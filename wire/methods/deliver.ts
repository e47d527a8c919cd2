export const deliverMethods = {};
