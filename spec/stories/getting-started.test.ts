import fs from "node:fs";
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";

const ANSWER = "… [y/N] y";

/** Each `$ ` line of the page's console blocks, with the lines that the page shows under it. */
function stepsOf(page: string) {
  const blocks = [...page.matchAll(/^```console\n(.*?)^```/gms)].map(([, block]) => block);
  return blocks.flatMap((block) => block.split(/^\$ /m).slice(1)).map((step) => step.trimEnd().split("\n"));
}

/** `…` stands for anything, and a run of spaces for any other. */
const pattern = (line: string) =>
  new RegExp(
    line
      .replace(/[.*+?^${}()|[\]\\]/g, "\\$&")
      .replace(/ *… */g, ".*")
      .replace(/ +/g, " +"),
  );

test("the commands of docs/getting-started.md run, and print what the page shows", async () => {
  const steps = stepsOf(fs.readFileSync("docs/getting-started.md", "utf8"));
  expect(steps.length).toBeGreaterThan(15);
  const terminal = sandbox().terminal("bash", "--norc", {
    env: { PS1: "<\\#:$?>", PAGER: "cat" },
    cols: 200,
  });
  await terminal.waitFor("<1:0>");

  for (const [at, [command, ...shown]] of steps.entries()) {
    terminal.type(`${command}\r`);
    if (shown.includes(ANSWER)) await terminal.answer("y");
    const text = await terminal.waitFor(new RegExp(`<${at + 2}:\\d+>$`));
    const printed = text.slice(text.indexOf("\n", text.indexOf(`<${at + 1}:0>`)));
    expect(printed, command).toMatch(/:0>$/);
    for (const line of shown) expect(printed, command).toMatch(pattern(line));
  }
});
