export const publishMethods = {};
