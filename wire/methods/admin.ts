export const adminMethods = {};
