import { expect, test } from "vitest";
import { agentStack } from "../support/agent-stack.ts";
import { sh } from "../support/agents.ts";
import { scriptedFleet } from "../support/delivery.ts";
import { watchClosely } from "../support/publishing.ts";
import { sandbox, until } from "../support/sandbox.ts";
import { pair } from "../support/stack.ts";

test("what needs a person is loud, news is soft, and each event can be changed at once", async () => {
  const box = sandbox();
  const notifications = watchClosely(box);
  const repo = await box.repo("app", { files: { "a.txt": "old\n" }, init: true });
  const latestIs = (wanted: RegExp) =>
    until(() => expect(notifications().trim().split("\n").at(-1)).toMatch(wanted) ?? true);

  const parent = await repo.newThread("parent", "--harness-arg", "true");
  await latestIs(/^--urgency=low app\/parent finished/);

  const child = await repo.newThread("child", "--follows", "parent");
  parent.write("a.txt", "theirs\n");
  child.write("a.txt", "mine\n");
  await parent.kk("sync");
  expect((await child.kkTry("sync")).code).toBe(3);
  await latestIs(/^--urgency=critical .*child.*conflict/i);

  await repo.kkTry("close", "child");
  await latestIs(/^--urgency=critical .*Close app\/child/);

  await repo.kk("config", "set", "notifications.approval_waiting", "silent");
  await repo.kk("config", "set", "notifications.agent_finished", "loud");
  await repo.kkTry("close", "parent");
  await repo.newThread("other", "--harness-arg", "true");
  await latestIs(/^--urgency=critical app\/other finished/);
  expect(notifications().trim().split("\n")).toHaveLength(4);
});

test("a permission dialog is loud", async () => {
  const { box, start } = await agentStack({ claude: { permissions: { defaultMode: "default", allow: [] } } });
  const notifications = watchClosely(box);
  await start(sh("touch asked"));
  await until(() => /^--urgency=critical app\/child /m.test(notifications()));
});

test("a thread that can no longer follow is loud", async () => {
  const { box, parent } = await pair();
  const notifications = watchClosely(box);
  await parent.jj("new", "main");
  await until(() => /^--urgency=critical .*child cannot follow/m.test(notifications()));
});

test("a delivery that needs a person is loud, and gives the error", async () => {
  const box = sandbox();
  const notifications = watchClosely(box);
  await (await scriptedFleet(box, { a: { does: "true", gate: "true" } })).start();
  await until(() => /^--urgency=critical .*the gate already passes/m.test(notifications()));
});

test("by default, with no desktop, it shows in tmux", async () => {
  const box = sandbox();
  box.program("osascript", "exit 1");
  const repo = await box.repo("app", { init: true });
  await repo.newThread("here");
  await repo.newThread("there");
  const client = repo.kkTerminal("switch", "here");
  await until(() => box.tmux("list-clients"));
  await repo.kkTry("close", "there");
  await until(() => client.raw.includes("Close app/there"));
});
