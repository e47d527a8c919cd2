// What kiki's boundaries lean on, checked on the real programs with a hook that only records and obeys.
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { harnessNamed } from "../../lib/adapters/harnesses/index.ts";
import { eventually } from "../support/agent-stack.ts";
import { gate, installAgents, sh } from "../support/agents.ts";
import { sandbox } from "../support/sandbox.ts";

async function setUp(name, { trusted = (repo) => [repo], ...options } = {}) {
  const box = sandbox();
  const repo = await box.repo("app");
  const model = await installAgents(box, { trusted: trusted(repo, box), ...options });
  const harness = harnessNamed(name);
  const inbox = `${box.root}/inbox`;
  box.write(`${inbox}/log`, "");
  box.write("code/workspace/file", "");
  const script = box.program(
    "hook",
    `printf '%s %s\\n' "$1" "$(cat)" >> ${inbox}/log; [ ! -e ${inbox}/$1 ] || . ${inbox}/$1`,
  );
  const events = () =>
    box
      .read(`${inbox}/log`)
      .split("\n")
      .flatMap((line) => harness.live.dialect.parse(line.split(" ")[0], line.replace(/^\w+ /, "")) ?? []);
  const kinds = (agent = "main") =>
    events().flatMap((event) => (event.agent.startsWith(agent) ? event.kind : []));
  const handle = () => ({ inbox, agent: "main", conversation: events()[0].conversation });

  return {
    box,
    repo,
    model,
    kinds,
    handle,
    live: harness.live,
    answer(event, kind, answer) {
      box.write(`${inbox}/${event}.out`, harness.live.dialect.format(kind, answer).stdout);
      box.write(`${inbox}/${event}`, `cat ${inbox}/${event}.out`);
    },
    onHook: (event, script) => box.write(`${inbox}/${event}`, script),
    ended: () => eventually(() => kinds().includes("turn-end")),
    async launch(folder = box.at("code/workspace"), mainCheckout = repo.path) {
      const place = { inbox, hook: [script], workspace: folder.path, mainCheckout };
      const { argv, stdinFile } = await harness.prepare({
        ...place,
        args: [],
        env: box.env,
        briefing: "BRIEFING",
        prompt: "TASK",
      });
      return folder.terminal("sh", "-c", stdinFile ? `exec "$@" < ${stdinFile}` : 'exec "$@"', "sh", ...argv);
    },
  };
}

describe("Claude Code", () => {
  test("ends a batch once, also when every call was denied, and its context costs no request", async () => {
    const { model, launch, answer, kinds, ended, live, handle, box } = await setUp("claude-code");
    const script = model.script("TASK", sh("touch one", "touch two"));
    answer("PreToolUse", "call", { kind: "deny", text: 'REASON "quoted"\nsecond line' });
    answer("PostToolBatch", "batch-end", { kind: "tell", text: "CONTEXT\nsecond line" });
    await launch();
    await ended();
    expect(kinds()).toEqual(["session-start", "prompt", "call", "call", "batch-end", "turn-end"]);
    expect(script.requests).toHaveLength(2);
    expect(script.requests[1].latest).toMatch(/REASON[\s\S]*REASON[\s\S]*CONTEXT/);
    expect(box.exists("code/workspace/one")).toBe(false);
    await eventually(() =>
      ["CONTEXT\nsecond line", 'REASON "quoted"\nsecond line'].every((text) =>
        live.received(handle(), text, 0),
      ),
    );
    expect(live.received(handle(), "CONTEXT\nsecond line", Date.now() + 1000)).toBe(false);
  });

  test("does not run a call whose hook was killed", async () => {
    const { model, launch, onHook, ended, box } = await setUp("claude-code");
    model.script("TASK", sh("touch ran"));
    onHook("PreToolUse", "kill -9 $$");
    await launch();
    await ended();
    expect(box.exists("code/workspace/ran")).toBe(false);
  });

  test.each([{}, { hasSeenAutoDefaultNudge: false }])(
    "sends no event for Esc, but its records tell, also behind a dialog: %j",
    async (state) => {
      const { box, model, launch, kinds, live, handle } = await setUp("claude-code");
      box.write(".claude.json", JSON.stringify({ ...JSON.parse(box.read(".claude.json")), ...state }));
      const call = gate(box);
      model.script("TASK", sh(call.command));
      const terminal = await launch();
      await eventually(() => call.isEntered() && live.activity(handle()).state === "busy");
      const pressedMs = Date.now();
      terminal.type("\x1b");
      await terminal.waitFor(
        state.hasSeenAutoDefaultNudge === false ? "Make auto mode your default" : "Interrupted",
      );
      await eventually(() => live.activity(handle()).state === "idle");
      expect(live.activity(handle()).sinceMs).toBeGreaterThanOrEqual(pressedMs);
      expect(kinds().at(-1)).toBe("call");
    },
  );

  test("is busy while only a subagent runs, whose hooks carry its id", async () => {
    const { box, model, launch, kinds, ended, live, handle } = await setUp("claude-code");
    const call = gate(box);
    model.script("TASK", { calls: [{ tool: "Agent", input: { description: "Help", prompt: "ERRAND" } }] });
    model.script(({ text }) => text.includes("ERRAND") && !text.includes("BRIEFING"), sh(call.command));
    const terminal = await launch();
    await ended();
    await eventually(call.isEntered);
    await terminal.waitFor("Done.");
    expect(live.activity(handle()).state).toBe("busy");
    call.open();
    await eventually(() => kinds("sub").length === 4);
    expect(kinds("sub")).toEqual(["subagent-start", "call", "batch-end", "subagent-end"]);
  });

  test("does not trust a git repo for the folder above it, and so neither its workspace", async () => {
    const asks = async (where) => {
      const { box, repo, launch, kinds, live } = await setUp("claude-code", {
        trusted: (_, box) => [box.at("code")],
      });
      box.write(`${box.root}/elsewhere/file`, "");
      const terminal = await launch(
        where === "main" ? repo : box.at(`${box.root}/elsewhere`),
        where === "main" ? "/" : repo.path,
      );
      await eventually(() => kinds().length > 0 || live.readScreen(terminal.screen()) === "question");
      return kinds().length === 0;
    };
    expect([await asks("main"), await asks("workspace")]).toEqual([true, true]);
  });
});

describe("Codex", () => {
  test("runs kiki's hooks, takes context with a prompt, and goes on when Stop is blocked", async () => {
    const { model, launch, answer, kinds, live, handle, box } = await setUp("codex");
    const script = model.script("TASK", sh("touch denied"), "Done.", () => {
      fs.rmSync(`${box.root}/inbox/Stop`);
      return "Done.";
    });
    answer("UserPromptSubmit", "prompt", { kind: "tell", text: "CONTEXT\nsecond line" });
    answer("PreToolUse", "call", { kind: "deny", text: "REASON" });
    answer("Stop", "turn-end", { kind: "tell", text: "GO-ON" });
    await launch();
    await eventually(() => live.activity(handle())?.state === "idle");
    expect(kinds()).toEqual(["session-start", "prompt", "call", "turn-end", "turn-end"]);
    expect(script.requests.map(({ latest }) => latest.match(/BRIEFING|CONTEXT|REASON|GO-ON/g))).toEqual([
      ["BRIEFING", "CONTEXT"],
      ["REASON"],
      ["GO-ON"],
    ]);
    expect(live.received(handle(), "CONTEXT\nsecond line", 0)).toBe(true);
  });

  test("reports a subagent under its own id, to its end", async () => {
    const { model, launch, kinds } = await setUp("codex");
    model.script("TASK", {
      calls: [{ namespace: "multi_agent_v1", tool: "spawn_agent", input: { message: "ERRAND" } }],
    });
    model.script(({ text }) => text.includes("ERRAND") && !text.includes("spawn_agent"), sh("true"));
    await launch();
    await eventually(() => kinds("sub").includes("subagent-end"));
    expect(kinds("sub")).toEqual(["subagent-start", "prompt", "call", "call-end", "subagent-end"]);
  });

  test("opens its sandbox to the folders that jj writes, in a workspace that inherits trust", async () => {
    const { repo, model, launch, ended } = await setUp("codex", {
      codex: { sandbox_mode: undefined, sandbox_workspace_write: { exclude_slash_tmp: true } },
    });
    await repo.jj("workspace", "add", "../second");
    const script = model.script("TASK", sh("echo x > new; jj commit -m Sandboxed; touch ../outside"));
    await launch(repo.at("../second"));
    await ended();
    expect(script.requests[0].text).toContain(`${repo.path}/.jj/repo`);
    expect(repo.exists("../outside")).toBe(false);
  });

  test("shows its trust question in a way that kiki can tell", async () => {
    const { box, launch, live } = await setUp("codex", {
      trusted: () => [],
      codex: { approval_policy: undefined, sandbox_mode: undefined },
    });
    box.write("code/workspace/.codex/config.toml", "");
    const terminal = await launch();
    await eventually(() => live.readScreen(terminal.screen()) === "question");
  });
});
