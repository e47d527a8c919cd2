import fs from "node:fs";
import { expect, test } from "vitest";
import { processTable } from "../support/processes.ts";
import { type Sandbox, sandbox, signal, until } from "../support/sandbox.ts";

async function expectNoTrace(box: Sandbox, homeBefore: string[]) {
  await until(() => !processTable().some(({ command }) => command.includes(box.env.TMPDIR)));
  expect(fs.readdirSync(box.env.TMPDIR)).toEqual([]);
  expect(fs.readdirSync(box.home, { recursive: true })).toEqual(homeBefore);
  expect((await box.run("tmux", "ls")).code).toBe(1);
}

function demoBox() {
  const box = sandbox();
  const before = fs.readdirSync(box.home, { recursive: true }) as string[];
  return { box, leftNoTrace: () => expectNoTrace(box, before) };
}

test("without a terminal, kk demo prints each step and check, and leaves nothing", async () => {
  const { box, leftNoTrace } = demoBox();
  const printed = await box.kk("demo");
  expect(printed).toContain("scripted");
  expect(printed.match(/^ {2}✓ /gm)).toHaveLength(7);
  expect(printed).toMatch(/│ .*cart\.js/);
  await leftNoTrace();
});

test("in a terminal it plays in the overlay", async () => {
  const { box, leftNoTrace } = demoBox();
  const terminal = box.kkTerminal("demo");
  await terminal.waitFor(/STACK[\s\S]*●─checkout .*↻/);
  await terminal.waitFor("That was a cascade");
  terminal.press("q");
  expect(await terminal.exited).toBe(0);
  expect(terminal.text()).toContain("both on disk");
  await leftNoTrace();
});

test("interrupted, it still cleans up", async () => {
  const { box, leftNoTrace } = demoBox();
  const running = box.kkTry("demo");
  await until(() => running.soFar.stdout.includes("kk new checkout"));
  signal(running.pid, "SIGINT");
  await running;
  await leftNoTrace();
});
