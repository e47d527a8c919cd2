import { defineConfig } from "vitest/config";

const OTHER_RUNS = { bench: "spec/bench/**/*.bench.ts", fixture: "spec/support/write-fixture.ts" };

export default defineConfig(({ mode }) => {
  // Limits only catch hangs: the tests drive real programs, perhaps on a busy machine.
  const timeout = mode === "bench" ? 3_600_000 : 120_000;
  return {
    define: { KIKI_BUILD: JSON.stringify("source") },
    test: {
      include: [OTHER_RUNS[mode] ?? "spec/**/*.test.ts"],
      // These need what only Linux has: mount namespaces, and file names that are not text.
      exclude: process.platform === "linux" ? [] : ["**/*.linux.test.ts"],
      globalSetup: "spec/support/global-setup.ts",
      testTimeout: timeout,
      hookTimeout: timeout,
      maxWorkers: mode === "bench" ? 1 : "100%",
      server: { deps: { inline: ["clipanion"] } },
    },
  };
});
