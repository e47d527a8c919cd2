import { expect, test } from "vitest";
import { scriptedFleet } from "../support/delivery.ts";
import { sandbox } from "../support/sandbox.ts";
import { LARGE, report, timed } from "./frame.ts";

const WIDTH = 4;

/** Rows of four. Each brief needs the one above it, and every second one needs that one's neighbour too. */
async function grid(count: number, agentSeconds: number, gateSeconds: number, files: number) {
  const work = (n: number) => `sleep ${agentSeconds}; echo done > b${n}.txt`;
  const gate = (n: number) => `test -f b${n}.txt && sleep ${gateSeconds}`;
  const depsOf = (n: number) => (n < WIDTH ? [] : n % 2 ? [n - WIDTH, n - WIDTH - 1] : [n - WIDTH]);
  const numbers = Array.from({ length: count }, (_, n) => n);
  const briefs = numbers.map((n) => [
    `b${n}`,
    { does: work(n), gate: gate(n), scope: [`b${n}.txt`], deps: depsOf(n).map((dep) => `b${dep}`) },
  ]);
  const fleet = await scriptedFleet(sandbox(), Object.fromEntries(briefs), { files });
  return {
    /** The longest path, each brief with its own gate, and then one gate a brief for the lock. */
    ideal() {
      const path = numbers.filter((n) => n % WIDTH === 0).flatMap((n) => [work(n), gate(n)]);
      return timed(() => fleet.desk.sh([...path, ...numbers.map(() => gate(0))].join("\n")));
    },
    /** From the approval to the end of the final check. */
    async deliver() {
      const terminal = fleet.repo.kkTerminal(...fleet.args);
      await terminal.answer("y");
      const ms = await timed(() => terminal.exited);
      expect(terminal.exitCode, terminal.screen()).toBe(0);
      expect(await fleet.subjects("deliver-parts")).toHaveLength(count + 1);
      return ms;
    },
  };
}

async function againstTheIdeal() {
  const briefs = await grid(20, 10, 0.2, 2000);
  // The baseline only sleeps, so it takes nothing from the run beside it.
  const [value, ideal] = await Promise.all([briefs.deliver(), briefs.ideal()]);
  report({
    what: "kk deliver, 20 briefs, agents of 10 s, gates of 0.2 s",
    value,
    baseline: { what: "the longest path, and the gates under the lock", value: ideal },
    target: 1.25,
  });
}

/** Agents and gates take no time here, so that they cannot hide a growth in kiki's own share. */
async function tenTimesTheBriefs() {
  const perBrief = async (count: number) => (await (await grid(count, 0, 0, 200)).deliver()) / count;
  const usual = await perBrief(20);
  report({
    what: "kk deliver, kiki's own time for each of 200 briefs",
    value: await perBrief(200),
    baseline: { what: "for each of 20", value: usual },
    target: 1.25,
  });
}

test("kk deliver", LARGE ? tenTimesTheBriefs : againstTheIdeal);
