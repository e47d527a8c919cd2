// npm run soak -- [--minutes 30] [--seed n] [--threads 20]
import { spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";

const defaults = { minutes: 30, threads: 20, seed: randomInt(2 ** 31) };
const options = Object.entries(defaults).map(([name, value]) => [
  name,
  { type: "string", default: `${value}` },
]);
const { values } = parseArgs({ options: Object.fromEntries(options) });

const { status } = spawnSync("node_modules/.bin/vitest", ["run", "--config", "spec/sim/soak.config.ts"], {
  stdio: "inherit",
  env: { ...process.env, SOAK: JSON.stringify(values) },
});
process.exit(status ?? 1);
