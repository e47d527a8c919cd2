import usual from "../../vitest.config.ts";

export default (environment) => {
  const config = usual(environment);
  const soak = {
    include: ["spec/sim/soak.ts"],
    testTimeout: 0,
    hookTimeout: 0,
    disableConsoleIntercept: true,
  };
  return { ...config, test: { ...config.test, ...soak } };
};
