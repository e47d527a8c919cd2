export const threadsMethods = {};
