import { expect, test } from "vitest";
import { runGate } from "../../lib/adapters/gate.ts";
import { run } from "../../lib/adapters/run.ts";
import { isAlive, sandbox, signal, until } from "../support/sandbox.ts";

function gate(command: string, timeoutMs = 60_000) {
  const { path: directory, env } = sandbox();
  const request = { command, directory, env, mark: "m", timeoutMs, signal: new AbortController().signal };
  return runGate(run, { ...request, when: "after the work" });
}

test.each([
  ["echo a; echo b >&2; echo c > /dev/stderr; echo d > /dev/stdout", 0, "a\nb\nc\nd\n"],
  ["printf '\\033[31m$x \"red\"\\033[0m'; exit 7", 7, '$x "red"'],
  ["read -r answer", 1, ""],
])("the gate `%s` gives its code and its output, in order", async (command, code, output) => {
  expect(await gate(command)).toMatchObject({ code, output, timedOut: false });
});

test.each(["", "trap '' TERM;"])("what `%s sleep &` leaves running is ended", async (first) => {
  const { code, output } = await gate(`${first} sleep 600 & echo $!`);
  expect([code, output]).toEqual([0, expect.stringMatching(/^\d+\n$/)]);
  await until(() => !isAlive(Number(output)));
});

test("a daemon that a gate starts, and that keeps its output open, does not hold up the verdict", async () => {
  const daemon = 'child_process.spawn("sleep", ["600"], { detached: true, stdio: "inherit" })';
  const { code, timedOut, output } = await gate(
    `node -e 'const c = ${daemon}; c.unref(); console.log(c.pid)'`,
  );
  expect([code, timedOut, output]).toEqual([0, false, expect.stringMatching(/^\d+\n$/)]);
  signal(Number(output));
});

test("only the end of a long output is kept", async () => {
  const { output } = await gate("yes | head -c 3000000; echo last");
  expect([output.length, output.slice(-5)]).toEqual([32 * 1024, "last\n"]);
});

test("a gate that ignores SIGTERM still runs out of time", async () => {
  expect(await gate("trap '' TERM; sleep 600", 200)).toMatchObject({ timedOut: true });
});
