import { describe, expect, test } from "vitest";
import { harnessNamed } from "../../lib/adapters/harnesses/index.ts";
import { run } from "../../lib/adapters/run.ts";
import { installAgents, sh } from "../support/agents.ts";
import { sandbox } from "../support/sandbox.ts";

const schema = {
  type: "object",
  properties: { name: { type: "string" } },
  required: ["name"],
  additionalProperties: false,
};

describe.each(["claude-code", "codex"])("a headless run of %s", (name) => {
  async function setUp() {
    const box = sandbox();
    const model = await installAgents(box);
    const ask = (prompt, more = {}) =>
      harnessNamed(name).ask(
        { prompt, schema, cwd: box.home, env: box.env, timeoutMs: 60_000, ...more },
        run,
      );
    return { box, model, ask };
  }

  test.each(["read-only", "none"])(
    "returns the answer to a prompt of any size, with tools %s",
    async (tools) => {
      const { model, ask } = await setUp();
      const prompt = `QUESTION ${"a long line\n".repeat(20_000)}END`;
      const script = model.script("QUESTION", { json: { name: "auth" } });
      expect(await ask(prompt, { tools })).toEqual({ name: "auth" });
      expect(script.requests[0].text.includes(prompt)).toBe(true);
    },
  );

  test("cannot write", async () => {
    const { box, model, ask } = await setUp();
    const script = model.script("QUESTION", sh("touch written"), { json: { name: "auth" } });
    await ask("QUESTION");
    expect(script.requests.length).toBeGreaterThan(1);
    expect(box.exists("written")).toBe(false);
  });

  test("fails when the model answers in prose", async () => {
    const { model, ask } = await setUp();
    model.always("QUESTION", "I would rather not.");
    await expect(ask("QUESTION")).rejects.toThrow(/gave no answer/);
  });

  test("fails with the API's own words", async () => {
    const { model, ask } = await setUp();
    model.always("QUESTION", { status: 400, message: "the credit is used up" });
    await expect(ask("QUESTION")).rejects.toThrow(/the credit is used up/);
  });
});
