import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { agentStack, eventually } from "../support/agent-stack.ts";
import { gate, sh } from "../support/agents.ts";
import { claudeLine } from "../support/records.ts";
import { sandbox } from "../support/sandbox.ts";

const ASKS_PERMISSION = { claude: { permissions: { defaultMode: "default", allow: [] } } };

describe.each(["claude-code", "codex"])("%s", (harness) => {
  test("gets its first prompt byte for byte, and kk send wakes it without touching a draft", async () => {
    const { box, repo, model, reaches, shows, screen } = await agentStack({ harness });
    const prompt = `-THE-TASK 'single' "double" $HOME \`id\` \\n größe;\n\n${"a line\n".repeat(5000)}end`;
    const script = model.script("THE-TASK");
    await repo.kk("new", "child", "--harness", harness, { stdin: prompt });
    await repo.kk("wait", "child");
    expect(script.requests[0].text.includes(prompt)).toBe(true);

    await box.tmux(
      "send-keys",
      "-t",
      `=${(await reaches({ agent: "finished" })).session}:`,
      "-l",
      "half a thought",
    );
    await shows("half a thought");
    expect(await repo.kk("send", "child", "-m", "Also do $THIS")).toContain("woken");
    await repo.kk("wait", "child");
    expect(script.requests).toHaveLength(2);
    expect(script.requests[1].latest).toContain("Also do $THIS");
    expect(script.requests[1].text).not.toContain("half a thought");
    expect(await screen()).toContain("half a thought");
  });

  test("with no prompt it is idle, and takes a message", async () => {
    const { repo, model } = await agentStack({ harness });
    const script = model.script("HELLO");
    expect((await repo.newThread("child", "--harness", harness)).summary).toMatchObject({
      lifecycle: "Active",
      agent: "idle",
    });
    await repo.kk("send", "child", "-m", "-", { stdin: "HELLO" });
    await repo.kk("wait", "child");
    expect(script.requests).toHaveLength(1);
  });

  test("after Esc, kk wait returns and the files move", async () => {
    const { box, repo, start, parentWrites, press, reaches } = await agentStack({ harness });
    const call = gate(box);
    const { child } = await start(sh(call.command));
    await eventually(call.isEntered);
    await parentWrites("shared.txt", "new\n");
    await press("Escape");
    await repo.kk("wait", "child");
    await reaches({ agent: "idle", cascade: "in sync" });
    expect(child.read("shared.txt")).toBe("new\n");
  });

  test("after an API error, kk wait says that it needs a person", async () => {
    const { repo, model, reaches } = await agentStack({ harness });
    model.always("THE-TASK", { status: 400, message: "the credit is used up" });
    await repo.newThread("child", "--harness", harness, "-m", "THE-TASK");
    expect((await repo.kkTry("wait", "child")).code).toBe(3);
    expect(JSON.stringify((await reaches({ agent: "blocked" })).waits)).toContain("the credit is used up");
  });

  test("a folder that is not trusted blocks the thread until the person answers", async () => {
    const codex = { approval_policy: undefined, sandbox_mode: undefined };
    const { box, parent, start, reaches, press, shows } = await agentStack({ harness, trusted: [], codex });
    parent.write(".codex/config.toml", "");
    const { child, script } = await start();
    expect(child.summary.agent).toBe("blocked");
    expect(box.read(".claude.json")).not.toContain('"hasTrustDialogAccepted": true');
    if (harness === "claude-code") {
      await shows("No, exit");
      await press("Down");
      await shows("❯ Yes");
    }
    await press("Enter");
    await reaches({ agent: "finished", lifecycle: "Active" });
    expect(script.requests).toHaveLength(1);
  });

  test("once it has exited, kk send resumes the conversation, and the note comes too", async () => {
    const { repo, start, reaches, types, parentWrites } = await agentStack({ harness });
    const { child, script } = await start("FIRST-ANSWER");
    await reaches({ agent: "finished" });
    await types("/exit");
    await reaches({ agent: "exited" });
    await parentWrites("shared.txt", "new\n");
    await eventually(() => child.read("shared.txt") === "new\n");

    await repo.kk("send", "child", "-m", "WELCOME-BACK");
    await repo.kk("wait", "child");
    expect(script.requests).toHaveLength(2);
    expect(script.requests[1].text).toContain("FIRST-ANSWER");
    expect(script.requests[1].latest).toContain("shared.txt");
    expect(script.requests[1].latest.match(/WELCOME-BACK/g)).toHaveLength(1);
    expect(script.requests[1].text.match(/It follows the thread/g)).toHaveLength(1);
  });

  test("it comes back with its conversation after the tmux server was killed", async () => {
    const { box, repo, start, reaches, summary } = await agentStack({ harness });
    const { script } = await start("FIRST-ANSWER");
    await reaches({ agent: "finished" });
    await box.killTmux();
    await eventually(async () => (await summary()).agent === "exited");
    await eventually(async () => (await summary()).lifecycle === "ProjectionDiverged");
    await repo.kk("repair", "--all", "--apply", "restart-session");
    await reaches({ agent: "idle", lifecycle: "Active" });
    await repo.kk("send", "child", "-m", "AGAIN");
    await repo.kk("wait", "child");
    expect(script.requests[1].text).toMatch(/FIRST-ANSWER[\s\S]*AGAIN/);
  });

  test("kk thread interrupt ends the call, and resumes with the text", async () => {
    const { box, repo, start } = await agentStack({ harness });
    const call = gate(box);
    const { child, script } = await start(sh(`${call.command}; touch survived`));
    await eventually(call.isEntered);
    expect((await repo.kkTry("thread", "interrupt", "child")).code).toBe(3);
    const { plan, code } = await repo.kkApprove("thread", "interrupt", "child", "-m", "CHANGE-COURSE");
    expect([code, plan]).toEqual([0, expect.stringContaining("> CHANGE-COURSE")]);
    call.open();
    await repo.kk("wait", "child");
    expect(script.requests.at(-1).text).toMatch(/THE-TASK[\s\S]*CHANGE-COURSE/);
    expect(child.exists("survived")).toBe(false);
  });
});

describe("claude-code", () => {
  test("a message waits behind a permission dialog, which is left as it is", async () => {
    const { box, repo, start, reaches, shows, press } = await agentStack(ASKS_PERMISSION);
    const call = gate(box);
    const { script } = await start(sh(call.command));
    await reaches({ agent: "blocked" });
    expect(await repo.kk("send", "child", "-m", "1 yes MESSAGE")).toContain("next boundary");
    await shows("Do you want to proceed?");
    expect(call.isEntered()).toBe(false);

    await press("Enter");
    await eventually(call.isEntered);
    await reaches({ agent: "working" });
    call.open();
    await reaches({ agent: "finished" });
    expect(script.requests).toHaveLength(2);
    expect(script.requests[1].latest).toContain("1 yes MESSAGE");
  });

  test("a refused permission ends the turn, and only then do the files move", async () => {
    const { start, reaches, shows, press, parentWrites } = await agentStack(ASKS_PERMISSION);
    const { child } = await start(sh("touch refused"));
    await shows("Do you want to proceed?");
    await parentWrites("shared.txt", "new\n");
    await reaches({ agent: "blocked", cascade: "pending" });
    await press("Escape");
    await reaches({ agent: "idle", cascade: "in sync" });
    expect([child.read("shared.txt"), child.exists("refused")]).toEqual(["new\n", false]);
  });

  test("after /clear and a change of directory it is briefed again, and can still be woken", async () => {
    const { repo, model, start, reaches, types, screen } = await agentStack();
    await start();
    await reaches({ agent: "finished" });
    await types("/clear");
    await eventually(async () => !(await screen()).includes("THE-TASK"));
    const script = model.script("NEW-TASK", sh("mkdir deep && cd deep"));
    for (const message of ["NEW-TASK", "AND-MORE"]) {
      await repo.kk("send", "child", "-m", message);
      await repo.kk("wait", "child");
    }
    expect(script.requests[0].text).not.toContain("THE-TASK");
    expect(script.requests[0].text).toContain("It follows the thread");
    expect(script.requests[2].latest).toContain("AND-MORE");
  });

  test("the user's own hooks and instructions keep working", async () => {
    const hooks = {
      PreToolUse: [
        {
          hooks: [
            { type: "command", command: "grep -q forbidden && { echo USER-SAYS-NO >&2; exit 2; }; exit 0" },
          ],
        },
      ],
    };
    const { box, start, reaches } = await agentStack({ claude: { hooks } });
    box.write(".claude/CLAUDE.md", "USER-INSTRUCTIONS");
    const { child, script } = await start(sh("touch forbidden"));
    await reaches({ agent: "finished" });
    expect(script.requests[0].text).toContain("USER-INSTRUCTIONS");
    expect(script.requests[1].latest).toContain("USER-SAYS-NO");
    expect(child.exists("forbidden")).toBe(false);
  });

  test("of thousands of old logs, none is read", async () => {
    const { box, repo, start, reaches } = await agentStack();
    const project = box.file("code/app-kiki-child").replace(/\W/g, "-");
    const logs = Array.from({ length: 2000 }, () =>
      box.write(`.claude/projects/${project}/${randomUUID()}.jsonl`, claudeLine("user", "OLD-TALK")),
    );
    // A read moves an access time that is older than the file's last change.
    for (const log of logs) fs.utimesSync(log, 0, new Date());
    const { child } = await start();
    await reaches({ agent: "finished" });
    await repo.kk("daemon", "restart");
    const said = await child.kk("thread", "transcript");
    expect([said.includes("THE-TASK"), said.includes("OLD-TALK")]).toEqual([true, false]);
    expect(logs.filter((log) => fs.statSync(log).atimeMs > 0)).toEqual([]);
  });

  test("a long message arrives whole", async () => {
    const { repo, start, reaches } = await agentStack();
    const { script } = await start();
    await reaches({ agent: "finished" });
    const message = `START ${"a line of a log\n".repeat(3000)}END`;
    await repo.kk("send", "child", { stdin: message });
    await repo.kk("wait", "child");
    const { latest } = script.requests[1];
    const file = /\/\S+\.(txt|md)/.exec(latest)?.[0];
    expect(latest.includes(message) || fs.readFileSync(file, "utf8").includes(message)).toBe(true);
  });

  test.each([
    [["--harness-arg", "--bare"], {}, /--bare: it turns off the hooks/],
    [["--harness-arg", "--settings=mine.json"], {}, /would replace kiki's hooks/],
    [[], { CLAUDE_CODE_SAFE_MODE: "1" }, /unset CLAUDE_CODE_SAFE_MODE/],
    [["--harness-arg", "--no-such-flag"], {}, /unknown option '--no-such-flag'/],
  ])("kk new %j %j fails at once with the cause", async (flags, env, cause) => {
    const { repo } = await agentStack();
    const { code, stderr } = await repo.kkTry("new", "child", ...flags, { env });
    expect([code > 0, stderr]).toEqual([true, expect.stringMatching(cause)]);
  });
});

describe("the shell harness", () => {
  test("a program is run again for each message, with the note on what moved meanwhile", async () => {
    const box = sandbox();
    const repo = await box.repo("app", { init: true });
    const call = gate(box);
    const agent = box.program(
      "agent",
      `{ cat "$KIKI_PROMPT_FILE"; echo " <end>"; } >> ${box.home}/prompts; ${call.command}`,
    );
    const parent = await repo.newThread("parent");
    const child = await repo.newThread("child", "--follows", "parent", "--harness-arg", agent, "-m", "one");
    await eventually(call.isEntered);
    parent.write("shared.txt", "new\n");
    await parent.kk("sync");
    await repo.kk("send", "child", "-m", "two");
    expect(await child.kkJson("status")).toMatchObject({ agent: "working", cascade: "pending" });
    expect(child.exists("shared.txt")).toBe(false);

    call.open();
    await repo.kk("wait", "child");
    expect(box.read("prompts")).toMatch(/^one <end>\n[^<]*shared\.txt[^<]*two <end>\n$/);
    expect(await child.kkJson("status")).toMatchObject({ agent: "finished", cascade: "in sync" });
  });

  test("a person's shell takes no message", async () => {
    const repo = await sandbox().repo("app", { init: true });
    await repo.newThread("mine");
    expect(await repo.kkTry("send", "mine", "-m", "hello")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("kk switch mine"),
    });
    expect((await repo.kkTry("send", "mine", "-m", " ")).code).toBe(2);
  });
});
