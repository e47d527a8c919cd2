import fs from "node:fs";
import { expect, test } from "vitest";
import { agentStack, eventually } from "../support/agent-stack.ts";
import { gate, sh } from "../support/agents.ts";
import { nodeStart, report, sideBySide, timedCommand } from "./frame.ts";

test("hook, nothing pending", async () => {
  const { box, start, reaches } = await agentStack();
  const { child } = await start();
  const { id, repoId } = await reaches({ agent: "finished" });
  const settings = JSON.parse(
    fs.readFileSync(`${box.kikiHome}/repos/${repoId}/harness/${id}/run-1/settings.json`, "utf8"),
  );
  box.write("payload", JSON.stringify({ tool_name: "Bash", tool_input: { command: "npm test" } }));
  const shell = (command) => timedCommand(child, "sh", "-c", `${command} <${box.home}/payload`);
  const ms = await sideBySide(
    {
      hook: () => shell(settings.hooks.PreToolUse[0].hooks[0].command),
      empty: () => shell(":"),
      node: () => nodeStart(child),
    },
    { rounds: 101 },
  );
  report({
    what: "Hook, nothing pending, over an empty shell command",
    value: ms.hook - ms.empty,
    baseline: { what: "node -e 0", value: ms.node },
    target: 0.1,
  });
});

test("extra model requests for a cascade", async () => {
  const { box, start, reaches, parentWrites } = await agentStack();
  const calls = Array.from({ length: 10 }, (_, n) => gate(box, `call-${n}`));
  const { child, script } = await start(
    ...calls.map((call, n) => sh(`echo ${n} > own.txt; ${call.command}; touch ran-${n}`)),
  );
  for (const [n, call] of calls.entries()) {
    // A denied call never starts, and costs the request that the model needs to make it again.
    await eventually(() => call.isEntered() || script.requests.length > n + 1);
    await parentWrites("shared.txt", `${n}\n`);
    call.open();
  }
  await reaches({ agent: "finished", cascade: "in sync" });
  expect(child.read("shared.txt")).toBe(`${calls.length - 1}\n`);
  const denied = calls.filter((_, n) => !child.exists(`ran-${n}`)).length;
  const extra = script.requests.length - (calls.length + 1) + denied;
  report({
    what: "Extra model requests for a cascade without conflicts",
    value: extra / calls.length,
    unit: "requests",
    target: 0,
  });
});
