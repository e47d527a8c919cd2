export const agentMethods = {};
