import fs from "node:fs";
import { expect, test } from "vitest";
import { agentStack, eventually, heldReply } from "../support/agent-stack.ts";
import { gate, sh } from "../support/agents.ts";

const repoState = (box) => `${box.kikiHome}/repos/${fs.readdirSync(`${box.kikiHome}/repos`)[0]}`;

test("with the daemon stopped, tools run, the gap is logged, and a new daemon knows what is in flight", async () => {
  const { box, repo, start, parentWrites, reaches } = await agentStack();
  const [first, second] = [gate(box, "first"), gate(box, "second")];
  const { child, script } = await start(
    sh(first.command),
    sh(`${second.command}; echo "saw $(cat shared.txt)"`),
  );
  await eventually(first.isEntered);
  await parentWrites("shared.txt", "new\n");
  await reaches({ cascade: "pending" });
  await repo.kk("daemon", "stop");
  first.open();
  await eventually(second.isEntered);
  expect(box.read(`${repoState(box)}/errors/${child.summary.id}.log`)).toContain(
    "PreToolUse: no answer from the daemon",
  );

  await reaches({ cascade: "pending", agent: "working" });
  second.open();
  await reaches({ cascade: "in sync", agent: "finished" });
  expect(script.requests[2].latest).toMatch(/saw old[\s\S]*shared\.txt/);
});

test("with the daemon killed after the files moved, the hook gives the saved note", async () => {
  const { box, repo, start, parentWrites, reaches } = await agentStack();
  const thinking = heldReply(sh("touch too-early"));
  const { child, script } = await start(thinking.step, sh("touch informed"));
  await eventually(() => thinking.isAsked);
  await parentWrites("shared.txt", "new\n");
  await repo.kk("sync", "child");
  await box.killDaemon();
  thinking.release();
  await eventually(() => child.exists("informed"));
  expect(script.requests[1].latest).toContain("shared.txt");
  expect(child.exists("too-early")).toBe(false);
  await reaches({ cascade: "in sync", agent: "finished" });
});

test.each(["last-look", "moved", "answer"])(
  "killed at agent:%s, no call runs on files that it was not told of",
  async (point) => {
    const { box, repo, model, start, parentWrites, reaches } = await agentStack();
    const call = gate(box);
    const waiting = heldReply(sh('echo "later $(cat shared.txt)"'));
    const { child, script } = await start(
      sh(`echo mine > own.txt; ${call.command}`),
      sh('echo "meanwhile $(cat shared.txt)"'),
      waiting.step,
      sh('echo "last $(cat shared.txt)"'),
    );
    await eventually(call.isEntered);
    await parentWrites("shared.txt", "new\n");
    await repo.kk("daemon", "restart", { env: { KKD_CRASH_AT: `agent:${point}` } });
    await reaches({ cascade: "pending" });
    call.open();
    await eventually(() => waiting.isAsked);
    expect(box.daemonPid()).toBeUndefined();
    expect(script.requests[2].latest).toMatch(point === "answer" ? /meanwhile new/ : /kk daemon start/);

    await repo.kk("daemon", "start");
    waiting.release();
    await reaches({ cascade: "in sync", agent: "finished" });
    const [untold, ...told] = model.requests.at(-1).text.split("\n- shared.txt");
    expect(untold).not.toMatch(/(meanwhile|later|last) new/);
    expect(told.join()).toContain("last new");
    expect(child.read("own.txt")).toBe("mine\n");
  },
);

test("a note that Esc cut off after it arrived is not told twice", async () => {
  const { box, start, parentWrites, reaches, press, types } = await agentStack();
  const [call, reading] = [gate(box), heldReply("Never said.")];
  const { script } = await start(sh(call.command), reading.step);
  await eventually(call.isEntered);
  await parentWrites("shared.txt", "new\n");
  call.open();
  await eventually(() => reading.isAsked);
  await press("Escape");
  await reaches({ agent: "idle" });
  await types("GO-ON");
  await reaches({ agent: "finished", cascade: "in sync" });
  expect(script.requests.at(-1).text.match(/shared\.txt/g)).toHaveLength(1);
});

test("a note that the hook keeps failing to carry arrives by a restart", async () => {
  const { box, repo, model, start, parentWrites, reaches } = await agentStack();
  const thinking = heldReply(sh("touch too-early"));
  const { child } = await start(thinking.step);
  await eventually(() => thinking.isAsked);
  await parentWrites("shared.txt", "new\n");
  await repo.kk("sync", "child");
  fs.rmSync(`${box.kikiHome}/hook/node`);
  model.always(({ text }) => !text.includes("shared.txt"), sh("touch too-early"));
  thinking.release();
  await reaches({ cascade: "in sync", agent: "finished" });
  expect(model.requests.at(-1).text).toMatch(/THE-TASK[\s\S]*\n- shared\.txt/);
  expect(child.exists("too-early")).toBe(false);
});

test("restarts are bounded, and kk repair then offers to retry or discard", async () => {
  const { box, repo, reaches } = await agentStack();
  // Stands in for a harness that starts, and then never takes up its input.
  box.program(
    "claude",
    `#!/usr/bin/env node
const fs = require("fs");
const { hooks } = JSON.parse(fs.readFileSync(process.argv[process.argv.indexOf("--settings") + 1]));
const fire = (name) => require("child_process").spawnSync("sh", ["-c", hooks[name][0].hooks[0].command], { input: "{}" });
fs.appendFileSync("${box.home}/starts", "x");
fire("SessionStart");
setInterval(() => fs.existsSync("${box.home}/go") && fire("PreToolUse"), 100);`,
  );
  await repo.newThread("child", "--harness", "claude-code", "--follows", "parent");
  fs.rmSync(`${box.kikiHome}/hook/node`);
  box.at("code/app-kiki-parent").write("shared.txt", "new\n");
  await repo.kk("sync", "parent");
  await repo.kk("sync", "child");
  box.write("go", "");
  await reaches({ agent: "blocked" });
  expect(box.read("starts")).toBe("xxx");
  await repo.kk("daemon", "stop");
  expect((await repo.kkTry("repair", "child")).stdout).toMatch(/retry-delivery[\s\S]*discard-delivery/);

  fs.rmSync(`${box.kikiHome}/hook/node`, { force: true });
  await repo.kk("repair", "child", "--apply", "retry-delivery");
  await eventually(() => box.read("starts") === "xxxxx");
  await reaches({ agent: "blocked" });
  expect((await repo.kkApprove("repair", "child", "--apply", "discard-delivery")).code).toBe(0);
  expect((await reaches({ cascade: "in sync" })).waits).toEqual([]);
});
