import { readdirSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { heldReply } from "../support/agent-stack.ts";
import { installAgents, sh } from "../support/agents.ts";
import { statesOf } from "../support/delivery.ts";
import { sandbox } from "../support/sandbox.ts";

const brief = (id, deps = [], more = {}) => ({
  id,
  title: `Add ${id}`,
  kind: "feature",
  risk: "low",
  brief: `Write ${id}.txt for the shop.`,
  deps,
  scope: [`${id}.txt`],
  acceptance: [],
  gate_command: `grep built ${id}.txt`,
  ...more,
});
const draft = (...briefs) => ({ json: { coverage_note: "Each part has a brief.", briefs } });
const delta = (...briefs) => ({
  json: { trigger: "Refunds are new.", provenance: "The last line.", ...draft(...briefs).json },
});
const ACCEPT = { json: { verdict: "accept", summary: "Sound.", questions: [] } };
const REVISE = {
  json: {
    verdict: "revise",
    summary: "A gap.",
    questions: [{ brief: null, question: "Nothing takes the money." }],
  },
};

async function shop() {
  const box = sandbox();
  const repo = await box.repo("shop", { files: { "epic.md": "# Checkout\n\nA cart, and payment.\n" } });
  const model = await installAgents(box, { trusted: [repo] });
  await repo.kk("init");
  for (const id of ["cart", "pay", "refund"]) model.script(`Brief ${id}:`, sh(`echo built > ${id}.txt`));
  const decomposer = model.script("You are the decomposer");
  const reviewer = model.script("You are the adversarial reviewer");
  const subjects = async (target) => (await repo.git("log", "--reverse", "--format=%s", target)).split("\n");
  return { box, repo, model, decomposer, reviewer, subjects, status: () => repo.kkJson("deliver", "status") };
}

test("an epic is decomposed, refined and shipped by Claude Code; when it grows, a delta adds to it", async () => {
  const { repo, model, decomposer, reviewer, subjects, status } = await shop();
  decomposer.add(
    draft(brief("cart", ["ghost"])),
    draft(brief("cart")),
    draft(brief("cart"), brief("pay", ["cart"])),
  );
  reviewer.add(REVISE, ACCEPT);
  const deliver = ["deliver", "epic.md", "--decompose", "--mode", "one-shot"];

  expect((await repo.kkApprove(...deliver)).code).toBe(0);
  expect(
    decomposer.requests.map(
      ({ text }) => /unknown dependency "ghost"|Nothing takes the money/.exec(text)?.[0],
    ),
  ).toEqual([undefined, 'unknown dependency "ghost"', "Nothing takes the money"]);
  expect(reviewer.requests[0].text).toContain("A cart, and payment.");
  const tools = reviewer.requests[0].body.tools.map(({ name }) => name);
  expect(tools.filter((name) => !name.endsWith("Placeholder")).sort()).toEqual([
    "Glob",
    "Grep",
    "Read",
    "StructuredOutput",
  ]);
  expect(await subjects("deliver-epic")).toEqual(["Start", "Add cart", "Add pay"]);

  repo.write("epic.md", "# Checkout\n\nA cart, and payment.\nRefunds.\n");
  decomposer.add(delta(brief("refund"), brief("pay")));
  const refused = await repo.kkTry(...deliver);
  expect(refused).toMatchObject({ code: 3, stdout: expect.stringContaining("the delta would change pay") });

  decomposer.add(delta(brief("refund", ["pay"])));
  reviewer.add(ACCEPT);
  const asked = model.requests.length;
  const { plan, code } = await repo.kkApprove("deliver", "resume");
  expect([plan, code]).toEqual([expect.stringContaining("pay: Add pay (shipped earlier"), 0]);
  const run = await status();
  expect(await subjects(run.target)).toEqual(["Start", "Add cart", "Add pay", "Add refund"]);
  expect(model.requests.slice(asked).some(({ text }) => text.includes("Brief pay:"))).toBe(false);
  expect(repo.read(run.manifest)).toContain("trigger: Refunds are new.");
  expect(readdirSync(dirname(run.manifest)).filter((name) => name.includes("approved"))).toHaveLength(2);
});

test("staged, with Codex: each stage stops, and an edit of the manifest is what ships", async () => {
  const { box, repo, decomposer, reviewer, subjects } = await shop();
  box.env.EDITOR = box.program("retitle", `sed -i.bak 's/Add cart/Add a basket/' "$1"`);
  decomposer.add(draft(brief("cart")));
  reviewer.add(ACCEPT);
  const terminal = repo.kkTerminal("deliver", "epic.md", "--harness", "codex");
  await terminal.waitFor("[i/d]");
  terminal.type("d\r");
  expect(await terminal.answer("e")).toContain("The decomposer wrote 1 brief.");
  expect(await terminal.answer("y")).toContain("The lint passed.");
  expect(await terminal.answer("y")).toContain("The reviewer accepted: Sound.");
  expect(await terminal.answer("y")).toContain("gate: grep built cart.txt");
  expect(await terminal.exited).toBe(0);
  expect([reviewer.requests[0].api, await subjects("deliver-epic")]).toEqual([
    "openai",
    ["Start", "Add a basket"],
  ]);
});

test("a model's error, a missing answer and a spent budget each need a person, in their own words", async () => {
  const { box, repo, model, decomposer, reviewer, status } = await shop();
  box.config("[deliver]\nrefine_budget = 1\n");
  decomposer.add({ status: 400, message: "Your credit balance is too low" });
  expect((await repo.kkTry("deliver", "epic.md", "--decompose")).code).toBe(3);
  expect(await status()).toMatchObject({
    state: "needs-human",
    lastError: expect.stringContaining("Credit balance is too low"),
    next: expect.stringContaining("kk deliver resume"),
  });

  expect((await repo.kkTry("deliver", "resume")).code).toBe(3);
  expect((await status()).lastError).toMatch(/no (structured )?answer/);

  decomposer.add(draft(brief("Cart")), draft(brief("cart")));
  reviewer.add(REVISE);
  expect((await repo.kkTry("deliver", "resume")).stdout).toMatch(
    /budget of 1 is spent:\nNothing takes the money/,
  );

  const maker = model.script("Brief cart:", { status: 400, message: "Your credit balance is too low" });
  expect((await repo.kkApprove("deliver", "resume", "--no-review")).code).toBe(3);
  expect((await status()).lastError).toMatch(/^cart: the agent.s turn failed: .*Credit balance is too low/);
  maker.add(sh("echo built > cart.txt"));
  await repo.kk("deliver", "resume");
  expect(statesOf(await status())).toEqual({ cart: "shipped" });
});

test("the same walk, through the overlay", async () => {
  const { repo, model, decomposer, reviewer, subjects } = await shop();
  decomposer.add(draft(brief("cart"), brief("pay", ["cart"])));
  reviewer.add(ACCEPT);
  const payment = heldReply(sh("echo built > pay.txt"));
  model.script("Brief pay:", payment.step);

  const overlay = repo.kkTerminal({ cols: 100, rows: 30 });
  const after = async (keys, shows) => {
    overlay.press(...keys);
    await overlay.waitFor(shows, 60_000);
  };
  await overlay.waitFor("no threads");
  await after(["D"], "no deliveries");
  await after(["n", "epic.md", "enter"], "Choose how to build it");
  await after(["space", "enter"], "The decomposer wrote 2 briefs.");
  await after(["r"], "The lint passed.");
  await after(["r"], "The reviewer accepted");
  await after(["r"], "gate: grep built pay.txt");
  await after(["enter"], /pay +making .* agent at work/);
  expect(overlay.screen()).toMatch(/✓ cart +shipped.*\n +│ Add cart\n +● pay/);

  await after(["j"], "gate failed before the work (exit 2)");
  await after(["o"], /^(?![\s\S]*Add cart)[\s\S]*pay\.txt: No such file/);
  await after(["o", "x"], "Cancel this run?");
  await after(["n"], /^(?![\s\S]*Cancel this run)/);
  payment.release();
  await overlay.waitFor("Every gate passes on deliver-epic", 60_000);
  expect(await subjects("deliver-epic")).toEqual(["Start", "Add cart", "Add pay"]);
});
