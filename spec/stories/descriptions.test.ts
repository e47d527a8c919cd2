import { expect, test } from "vitest";
import { installAgents } from "../support/agents.ts";
import { commit, summaryBecomes } from "../support/publishing.ts";
import { type Folder, sandbox, until } from "../support/sandbox.ts";

const DESCRIBE = "Write the commit message";

const descriptions = (thread: Folder) =>
  thread.jj(
    "--ignore-working-copy",
    "log",
    "--no-graph",
    "-r",
    "main..@",
    "-T",
    'description.first_line() ++ "|"',
  );

async function setUp(config = "") {
  const box = sandbox();
  box.config(config);
  const repo = await box.repo();
  const model = await installAgents(box, { trusted: [repo] });
  await repo.kk("init");
  return { box, repo, model };
}

test("a quiet thread gets descriptions and a name, from its diff alone", async () => {
  const { repo, model } = await setUp(
    '[autorename]\nenabled = true\nidle_ms = 200\nmodel = "claude-haiku-4-5"',
  );
  model.always(DESCRIBE, { json: { description: "Add a greeting\x1b[2J" } });
  model.always("Name the branch", { json: { name: "Friendly Greeting!" } });
  const summary = await repo.kkJson("new", "--harness", "shell");
  const thread = repo.at(summary.workspace);
  await commit(thread, "By a person", { "first.txt": "first\n" });
  await summaryBecomes(repo, "friendly-greeting", { bookmark: "friendly-greeting" });

  thread.write("hello.txt", "hello\n");
  await thread.kk("sync");
  await until(async () => (await descriptions(thread)) === "Add a greeting\ufffd[2J|By a person|");
  const asked = model.requests.filter(({ text }) => text.includes(DESCRIBE));
  expect(asked[0].text).toMatch("+hello");
  expect(asked.every(({ text, body }) => !text.includes("+first") && body.model === "claude-haiku-4-5")).toBe(
    true,
  );
});

test("it is off by default, and --refresh never touches what someone else wrote", async () => {
  const { repo, model } = await setUp("[autorename]\nidle_ms = 0");
  const thread = await repo.newThread("auth");
  thread.write("a.txt", "a\n");
  await thread.kk("sync");
  let answer: object = { description: "First try" };
  model.always(DESCRIBE, async () => ({ json: answer }));
  const refresh = () => thread.kk("thread", "describe", "--refresh");

  expect(await refresh()).toMatch("First try");
  expect(model.requests.filter(({ text }) => text.includes(DESCRIBE))).toHaveLength(1);
  answer = { description: " " };
  await expect(refresh()).rejects.toThrow("holds no description");
  answer = { description: "Second try" };
  await refresh();
  expect(await descriptions(thread)).toBe("Second try|");

  for (const mine of ["Second try, reworded", ""]) {
    await thread.jj("describe", "-m", mine);
    expect(await refresh()).toMatch("nothing was described");
    expect(await descriptions(thread)).toBe(`${mine}|`);
  }
});

test.each([
  ["the files change", "echo b > a.txt", "|"],
  ["someone describes it", "jj describe -m Mine", "Mine|"],
])("an answer is dropped if %s meanwhile", async (_, command, expected) => {
  const { repo, model } = await setUp();
  const thread = await repo.newThread("auth");
  thread.write("a.txt", "a\n");
  model.always(DESCRIBE, async () => {
    await thread.sh(command);
    return { json: { description: "Too late" } };
  });
  expect(await thread.kk("thread", "describe", "--refresh")).toMatch("nothing was described");
  expect(await descriptions(thread)).toBe(expected);
});
