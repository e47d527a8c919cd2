import { expect, test } from "vitest";
import { scriptedFleet } from "../support/delivery.ts";
import { sandbox } from "../support/sandbox.ts";
import { LARGE, report, timed } from "./frame.ts";

const WIDTH = 4;
const BRIEFS = LARGE ? 200 : 20;
const AGENT_SECONDS = Number(process.env.BENCH_AGENT_SECONDS ?? 10);
const GATE_SECONDS = 0.2;

test("kk deliver", async () => {
  const work = (n: number) => `sleep ${AGENT_SECONDS}; echo done > b${n}.txt`;
  const gate = (n: number) => `test -f b${n}.txt && sleep ${GATE_SECONDS}`;
  // Rows of four. Each brief needs the one above it, and every second one needs that one's neighbour too.
  const depsOf = (n: number) => (n < WIDTH ? [] : n % 2 ? [n - WIDTH, n - WIDTH - 1] : [n - WIDTH]);
  const numbers = Array.from({ length: BRIEFS }, (_, n) => n);
  const briefs = numbers.map((n) => [
    `b${n}`,
    { does: work(n), gate: gate(n), scope: [`b${n}.txt`], deps: depsOf(n).map((dep) => `b${dep}`) },
  ]);
  const fleet = await scriptedFleet(sandbox(), Object.fromEntries(briefs), { files: 2000 });

  // The longest path, each brief with its own gate, and then one gate a brief for the lock.
  const path = numbers.filter((n) => n % WIDTH === 0).flatMap((n) => [work(n), gate(n)]);
  const script = [...path, ...numbers.map(() => gate(0))].join("\n");
  const baseline = await timed(() => fleet.desk.sh(script));

  const terminal = fleet.repo.kkTerminal(...fleet.args);
  await terminal.answer("y");
  const value = await timed(() => terminal.exited);
  expect([terminal.exitCode, (await fleet.subjects("deliver-parts")).length]).toEqual([0, BRIEFS + 1]);
  report({
    what: `kk deliver, ${BRIEFS} briefs, agents of ${AGENT_SECONDS} s, gates of ${GATE_SECONDS} s`,
    value,
    baseline: { what: "the longest path, and the gates under the lock", value: baseline },
    target: 1.25,
  });
});
