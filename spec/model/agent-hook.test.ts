import fs from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { harnessNamed } from "../../lib/adapters/harnesses/index.ts";
import { Inbox } from "../../lib/adapters/inbox/inbox.ts";
import { advance } from "../../lib/model/agent/advance.ts";
import { isAtRest, isQuiet } from "../../lib/model/agent/boundaries.ts";
import { replyTo } from "../../lib/model/agent/replies.ts";
import { startTracking } from "../../lib/model/agent/tracking.ts";
import { DIST, sandbox } from "../support/sandbox.ts";

const NOTE = { id: "n1", text: "kiki: a.txt moved", wakes: false };
const { dialect } = harnessNamed("claude-code").live;
const fresh = () => startTracking({ hasHooks: true, turnsOnly: false, conversation: null, firstInput: null });

/** The built hook with an inbox, and no daemon. */
function setUp({ letters = [], paused = false, flag = letters.length > 0 || paused } = {}) {
  const box = sandbox();
  box.env.KIKI_HOME = `${box.root}/it's a $home`;
  const inbox = new Inbox(`${box.kikiHome}/repos/r/harness/t/run-1`);
  inbox.create();
  fs.cpSync(`${DIST}/kk-hook`, `${box.kikiHome}/hook/kk-hook`);
  fs.cpSync(`${DIST}/hook.cjs`, `${box.kikiHome}/hook/hook.cjs`);
  fs.symlinkSync(process.execPath, `${box.kikiHome}/hook/node`);
  const tracking = advance(fresh(), [{ type: "letters", notes: letters.map(({ id }) => id), messages: [] }]);
  const post = { letters, paused, answerLimit: 10_000 };
  inbox.save("checkpoint", { harness: "claude-code", revision: 0, offset: 0, tracking, post });
  inbox.set("flag", flag);
  const hook = (event, payload = {}) =>
    box.run(`${box.kikiHome}/hook/kk-hook`, inbox.folder, event, { stdin: JSON.stringify(payload) });
  const denial = async (payload = {}) => {
    const { stdout, code } = await hook("PreToolUse", payload);
    expect(code).toBe(0);
    return stdout ? JSON.parse(stdout).hookSpecificOutput.permissionDecisionReason : null;
  };
  return { box, inbox, hook, denial };
}

describe("the sh front", () => {
  test("records each of many parallel events whole, and needs no Node while the flag is down", async () => {
    const { box, inbox, hook } = setUp();
    fs.rmSync(`${box.kikiHome}/hook/node`);
    const commands = Array.from({ length: 20 }, (_, n) => `echo ${n} ${"x".repeat(100_000)}`);
    const results = await Promise.all(
      commands.map((command) => hook("PreToolUse", { tool_input: { command } })),
    );
    expect(results.filter(({ code, stdout, stderr }) => code || stdout || stderr)).toEqual([]);
    const recorded = inbox.read(0, dialect).inputs.flatMap((input) => input.event?.command ?? []);
    expect(recorded.sort()).toEqual(commands.sort());
  });

  test("denies a call that it cannot record or check, and lets other events be", async () => {
    const { box, inbox, hook } = setUp({ flag: true });
    fs.rmSync(`${box.kikiHome}/hook/node`);
    expect(await hook("PreToolUse")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("status 127"),
    });
    expect((await hook("Stop")).code).toBe(0);
    fs.rmSync(`${inbox.folder}/events`, { recursive: true });
    expect(await hook("PreToolUse")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("cannot write"),
    });
  });
});

describe("with no daemon", () => {
  test("a call runs, and the gap is logged", async () => {
    const { box, inbox, denial } = setUp({ flag: true });
    expect(await denial()).toBeNull();
    expect(box.read(`${box.kikiHome}/repos/r/errors/t.log`)).toMatch(/PreToolUse: no answer from the daemon/);
    expect(isQuiet(advance(fresh(), inbox.read(0, dialect).inputs))).toBe(false);
  });

  test("a saved note bars one whole batch", async () => {
    const { hook, denial } = setUp({ letters: [NOTE] });
    expect(await Promise.all([denial(), denial()])).toEqual([NOTE.text, NOTE.text]);
    expect(await denial()).toBe(NOTE.text);
    expect((await hook("PostToolBatch")).stdout).toBe("");
    expect(await denial()).toBeNull();
  });

  test("a note whose turn broke off is told again", async () => {
    const { hook, denial } = setUp({ letters: [NOTE] });
    expect((await hook("UserPromptSubmit", { prompt_id: "1" })).stdout).toContain(NOTE.text);
    expect(await denial({ prompt_id: "2" })).toBe(NOTE.text);
  });

  test("calls are denied while files may be moving, and while a person has a conflict to resolve", async () => {
    const moving = setUp({ flag: true });
    moving.inbox.set("moving", true);
    expect(await moving.denial()).toContain("kk daemon start");
    expect(await setUp({ paused: true }).denial()).toContain("tools are held");
  });
});

describe("fuzzed hook events", () => {
  const NAMES =
    "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolBatch PermissionRequest Stop StopFailure Interrupt SubagentStart SubagentStop FileChanged constructor".split(
      " ",
    );
  const FIELDS = [
    "session_id",
    "transcript_path",
    "agent_id",
    "prompt_id",
    "turn_id",
    "tool_input",
    "tool_name",
    "error",
  ];
  const value = fc.oneof(fc.constantFrom("a", "b", "main", "__proto__"), fc.jsonValue({ maxDepth: 2 }));
  const payload = fc.oneof(
    fc.dictionary(fc.constantFrom(...FIELDS), value).map(JSON.stringify),
    fc.json(),
    fc.string({ unit: "binary" }),
  );
  const id = fc.constantFrom("1.0", "2.0", "3.0", "-");
  const said = fc.oneof(
    fc.constantFrom('{"kind":"pass"}', '{"kind":"deny","text":"x","letters":["n1"]}'),
    fc.json(),
  );
  const line = fc.oneof(
    {
      weight: 4,
      arbitrary: fc.tuple(id, fc.constantFrom(...NAMES)).map(([hook, name]) => `${hook} event ${name}`),
    },
    {
      weight: 4,
      arbitrary: fc
        .tuple(id, fc.constantFrom("skip", "hold", "gone", "fail"))
        .map((words) => words.join(" ")),
    },
    fc.tuple(id, said).map(([hook, reply]) => `${hook} said ${reply}`),
    fc.string({ unit: "binary" }),
  );

  test.each(["claude-code", "codex"])("never stop %s's tracking, and an exit always ends it", (name) => {
    const inbox = new Inbox(`${sandbox().root}/inbox`);
    const { dialect } = harnessNamed(name).live;
    const post = { letters: [NOTE], paused: false, answerLimit: 100 };
    const property = fc.property(
      fc.array(line, { maxLength: 40, size: "max" }),
      fc.tuple(payload, payload, payload),
      (lines, payloads) => {
        inbox.create();
        for (const [index, text] of payloads.entries())
          fs.writeFileSync(`${inbox.folder}/events/${index + 1}.0`, text);
        fs.writeFileSync(inbox.log, `${lines.join("\n")}\n1.0 eve`);
        const { inputs, offset } = inbox.read(0, dialect);
        expect(offset).toBe(fs.statSync(inbox.log).size - "1.0 eve".length);
        const tracking = advance(fresh(), [{ type: "letters", notes: [NOTE.id], messages: [] }, ...inputs]);
        for (const hook of Object.values(tracking.hooks))
          dialect.format(hook.event.kind, replyTo(tracking, hook, post));
        const exited = advance(JSON.parse(JSON.stringify(tracking)), [{ type: "exited", code: 0 }]);
        expect(isQuiet(exited) && isAtRest(exited)).toBe(true);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 400 });
  });
});
