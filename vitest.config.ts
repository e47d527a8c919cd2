import { defineConfig } from "vitest/config";

export default defineConfig({
  define: { KIKI_BUILD: JSON.stringify("source") },
  test: {
    include: ["spec/**/*.{test,spec}.ts"],
    exclude: ["**/node_modules/**"],
    globalSetup: "spec/support/global-setup.ts",
    // Limits only catch hangs: the tests drive real programs, perhaps on a busy machine.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: "100%",
    server: { deps: { inline: ["clipanion"] } },
  },
});
