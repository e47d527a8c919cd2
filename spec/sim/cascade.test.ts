import { expect, test } from "vitest";
import { Sandbox } from "../support/sandbox.ts";
import { Episode } from "./cascade/episode.ts";

// SIM_ROUNDS=5000 SIM_SEED=1000 npx vitest run spec/sim/cascade.test.ts
const ROUNDS = Number(process.env.SIM_ROUNDS ?? 100);
const SEED = Number(process.env.SIM_SEED ?? 1);
const EPISODE_ROUNDS = 25;

async function play(seed: number, reconciler = "kiki") {
  const box = new Sandbox();
  const outer = process.env;
  // The simulated daemon is this process, so it gets the sandbox's environment.
  process.env = { ...box.env };
  try {
    const episode = new Episode(box, seed, reconciler);
    await episode.play(EPISODE_ROUNDS);
    return episode.counts;
  } finally {
    process.env = outer;
    await box.dispose();
  }
}

const seeds = Array.from({ length: Math.ceil(ROUNDS / EPISODE_ROUNDS) }, (_, n) => SEED + n);
const totals = {};

test.for(seeds)("the promises hold under random edits, jj commands and kills: seed %i", async (seed) => {
  const counts = await play(seed);
  for (const [name, count] of Object.entries(counts)) totals[name] = (totals[name] ?? 0) + count;
  if (seed === seeds.at(-1)) console.log(`seeds ${SEED} to ${seed}:`, JSON.stringify(totals));
  expect(counts.rounds).toBe(EPISODE_ROUNDS);
});

test("the same check fails when reconciling is swapped for plain update-stale", async () => {
  await expect(play(1, "update-stale")).rejects.toThrow(/^\w lost an edit/);
});
