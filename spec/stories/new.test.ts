import fs from "node:fs";
import { expect, test } from "vitest";
import { installAgents } from "../support/agents.ts";
import { sandbox, until } from "../support/sandbox.ts";
import { IGNORING, panesOf, revisions, sessionsOf, summaryOf, traces, typeIn } from "../support/threads.ts";

const program = (...words: string[]) => words.flatMap((word) => ["--harness-arg", word]);

async function start(options = {}) {
  const box = sandbox();
  return { box, repo: await box.repo("app", { files: IGNORING, init: true, ...options }) };
}

test("a thread is a workspace, a bookmark and a session; a child starts on its parent's unrecorded edits", async () => {
  const { box, repo } = await start({ trunk: "develop" });
  repo.write("README.md", "staged\n");
  await repo.git("add", "README.md");
  const auth = await repo.newThread("auth");
  expect(auth.summary).toMatchObject({
    name: "auth",
    lifecycle: "Active",
    bookmark: "auth",
    follows: null,
    checkpoint: "current",
    workspace: `${repo.path}-kiki-auth`,
  });
  expect(await revisions(repo, "auth-")).toEqual(await revisions(repo, "develop"));
  expect(Object.keys(await panesOf(box, auth.summary.session))).toEqual(["agent", "shell"]);
  expect(await repo.git("status", "--short", "--branch")).toBe("## develop\nM  README.md");

  auth.write("login.txt", "draft\n");
  const child = await auth.newThread("auth-ui");
  expect([child.summary.follows, child.read("login.txt")]).toEqual(["auth", "draft\n"]);
  expect((await auth.newThread("apart", "--no-follow")).exists("login.txt")).toBe(false);
  const from = await repo.newThread("from", "--from", "auth");
  expect([from.summary.follows, from.exists("login.txt")]).toEqual([null, true]);
});

test("a thread starts on what git has just committed, and git stays on its branch", async () => {
  const { repo } = await start();
  await repo.sh("echo new > new.txt; git add new.txt; git commit -qm New");
  expect((await repo.newThread("fresh")).read("new.txt")).toBe("new\n");
  await repo.jj("status");
  expect(await repo.git("status", "--short", "--branch")).toBe("## main");
});

test.each([
  ["no commit", { files: {} }],
  ["no .git", { kind: "jj" }],
])("a repo with %s gets a thread, which closes and reopens", async (_, options) => {
  const { repo } = await start(options);
  const thread = await repo.newThread("first");
  thread.write("a.txt", "a\n");
  expect((await repo.kkApprove("close", "first")).code).toBe(0);
  await repo.kk("reopen", "first");
  expect(thread.read("a.txt")).toBe("a\n");
});

test("odd names work in an odd folder, and two repos of one name do not collide", async () => {
  const box = sandbox();
  box.config(`[paths]\nworkspaces_root = "~/it's #{a} $dir;"\n`);
  const [one, two] = [
    await box.repo("a/my app.v2", { init: true }),
    await box.repo("b/my app.v2", { init: true }),
  ];
  for (const name of ["feat/login", "feat-login", "v1.2", "größe", 'it\'s "$x" #(y);', "🎉"]) {
    const { summary } = await one.newThread(name);
    expect(summary).toMatchObject({ name, lifecycle: "Active", checkpoint: "current" });
    expect(await sessionsOf(box)).toContain(summary.session);
    expect((await one.kkJson("status", name)).id).toBe(summary.id);
  }
  expect((await two.newThread("größe")).path).not.toBe((await summaryOf(one, "größe")).workspace);
  const unnamed = (...args: string[]) => two.kkJson("new", "--harness", "shell", ...args);
  expect((await unnamed()).name).toMatch(/^unnamed-[0-9a-f]+$/);
  expect([(await unnamed("-m", "Fix the build")).name, (await unnamed("-m", "Fix the build")).name]).toEqual([
    "fix-the-build",
    "fix-the-build-2",
  ]);
});

test("bad input gets one error with its fix, and leaves nothing behind", async () => {
  const { box, repo } = await start();
  await repo.newThread("auth");
  box.write("code/app-kiki-taken/mine.txt", "mine");
  const before = await traces(repo);
  const shell = ["--harness", "shell"];
  const cases: [string[], RegExp, object?][] = [
    [["auth", ...shell], /already exists[\s\S]*kk switch auth/],
    [["main", ...shell], /bookmark named main/],
    [["auth/ui", ...shell], /bookmark auth/],
    [["taken", ...shell], /app-kiki-taken already exists/],
    [["x", "--follows", "atuh", ...shell], /no thread is named atuh[\s\S]*auth/],
    [["x", "--from", "nowhere", ...shell], /nowhere/],
    [["x", "--from", "all()", ...shell], /more than one revision/],
    [["x", "--from", "main", "--follows", "auth"], /does not go with/],
    [["x", "--harness", "vim"], /claude-code, codex, shell/],
    [["x"], /claude/],
    [["x", ...shell, ...program("no-such-program")], /no-such-program/],
    [["x", ...shell], /tmux/, { env: { PATH: box.pathWithout("tmux") } }],
    [["x\x1b[2J", ...shell], /control characters/],
    [["x", ...shell], /kk init/, { cwd: box.root }],
  ];
  for (const [args, says, options = {}] of cases) {
    const { code, stdout, stderr } = await repo.kkTry("new", ...args, options);
    expect([1, 2], args.join(" ")).toContain(code);
    expect(stdout + stderr).toMatch(/^error: .*\nhint: .*\n$/);
    expect(stderr).toMatch(says);
  }
  expect(await traces(repo)).toEqual(before);
  expect(await repo.kkJson("ls", "--all")).toHaveLength(1);
});

test("of several asked for at once under one name, one is made", async () => {
  const { repo } = await start();
  const results = await Promise.all(
    ["same", "same", "same", "other"].map((name) => repo.kkTry("new", name, "--harness", "shell")),
  );
  expect(results.map(({ code }) => code).sort()).toEqual([0, 0, 1, 1]);
  expect((await repo.kkJson("ls")).map(({ lifecycle }) => lifecycle)).toEqual(["Active", "Active"]);
  expect(await revisions(repo, "divergent()")).toEqual([]);
});

test("a harness that exits at once fails with its own last lines, and the same command then works", async () => {
  const { box, repo } = await start();
  const before = await traces(repo);
  box.program("claude", "echo 'Invalid licence'; exit 9");
  const { code, stderr } = await repo.kkTry("new", "auth");
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/exited at once, with status 9\n {2}Invalid licence\nhint/),
  ]);
  expect((await summaryOf(repo, "auth")).lifecycle).toBe("CreateFailed");
  expect(await traces(repo)).toEqual(before);
  box.remove(`${box.bin}/claude`);
  await installAgents(box, { trusted: [repo] });
  expect((await repo.kkJson("new", "auth")).lifecycle).toBe("Active");
  expect(await repo.kkJson("ls", "--all")).toHaveLength(1);
});

test.each(["fish", "nu"])(
  "under %s and an odd tmux configuration, a prompt arrives byte for byte",
  async (shell) => {
    const { box, repo } = await start();
    box.env.SHELL = `${box.bin}/${shell}`;
    box.write(
      ".tmux.conf",
      `set -g default-shell ${box.env.SHELL}\nset -g base-index 5\nset -g pane-base-index 9\nset -g remain-on-exit on\n`,
    );
    const prompt = `it's "quoted" $HOME \`id\` #{x} \\n;\n\n${"é".repeat(200_000)}\n`;
    const args = program("sh", "-c", 'cp "$KIKI_PROMPT_FILE" got.tmp; mv got.tmp got');
    const { workspace } = await repo.kkJson("new", "p", "--harness", "shell", ...args, { stdin: prompt });
    await until(() => box.exists(`${workspace}/got`));
    expect(box.read(`${workspace}/got`)).toBe(prompt);
  },
);

test("an agent has its caller's environment, ports of its own and no enclosing git; nothing stores a secret", async () => {
  const { box, repo } = await start();
  await repo.git("remote", "add", "origin", "git@github.com:acme/app.git");
  await box.at("code").git("init", "-q");
  const report = program(
    "sh",
    "-c",
    'echo "$API_KEY $GH_REPO $KIKI_PORT $(git rev-parse --git-dir 2>/dev/null || echo no-git)" > seen.log',
  );
  const seen = [];
  for (const name of ["a", "b"]) {
    const { workspace } = await repo.kkJson("new", name, "--harness", "shell", ...report, {
      env: { API_KEY: `made-up-key-${name}` },
    });
    seen.push((await until(() => box.read(`${workspace}/seen.log`))).trim().split(" "));
  }
  expect(seen).toEqual(
    ["a", "b"].map((name) => [`made-up-key-${name}`, "acme/app", expect.stringMatching(/^\d+0$/), "no-git"]),
  );
  expect(seen[0][2]).not.toBe(seen[1][2]);
  expect(await box.sh("tmux show-environment -g; tmux show-environment -t app-a")).not.toContain(
    "made-up-key",
  );
  expect((await box.run("grep", "-rl", "-D", "skip", "made-up-key", box.kikiHome)).stdout).toBe("");
});

test("private files are copied only where they stay private", async () => {
  const { box, repo } = await start();
  for (const name of [
    ".env",
    "api/.env",
    "node_modules/x/.env",
    "debug.log",
    "data/keys/a.pem",
    "data/big.bin",
  ])
    repo.write(name, name);
  const present = (thread) =>
    [".env", "api/.env", "node_modules/x/.env", "debug.log", "data/keys/a.pem", "data/big.bin"].filter(
      (name) => thread.exists(name),
    );
  expect(present(await repo.newThread("usual"))).toEqual([".env", "api/.env"]);

  box.write("code/outside.log", "outside");
  repo.write(".worktreeinclude", "\ufeff*.log\r\ndata/keys/*.pem\r\n../outside.log\r\n");
  const listed = await repo.kkTry("new", "listed", "--harness", "shell");
  expect(present(box.at("code/app-kiki-listed"))).toEqual(["debug.log", "data/keys/a.pem"]);
  expect(listed.stderr).toContain("skipped ../outside.log: it is outside the repo");

  const bare = await repo.kkTry("new", "bare", "--harness", "shell", "--from", "root()", {
    env: { KIKI_WORKSPACE_COPY: '[".env"]' },
  });
  expect(bare.stderr).toMatch(/skipped .*\.env.*: the workspace does not ignore it/);
  expect(fs.readdirSync(box.file("code/app-kiki-bare"))).toEqual([".jj"]);
});

test("a committed setup runs only once its exact text is approved, and before the agent", async () => {
  const { box, repo } = await start();
  repo.write(
    ".kiki.toml",
    '[workspace]\nsetup = "echo $KIKI_PORT > setup.log"\n[agent.args]\nshell = ["cp", "setup.log", "agent.log"]\n',
  );
  const create = ["--harness", "shell", "--detach"];
  const waiting = await repo.kkTry("new", "a", ...create);
  expect([waiting.code, await repo.kkJson("ls", "--all")]).toEqual([3, []]);
  const { plan, code } = await repo.kkApprove("new", "a", ...create);
  expect([code, plan]).toEqual([
    0,
    expect.stringMatching(/cp setup.log agent.log[\s\S]*echo \$KIKI_PORT > setup.log/),
  ]);
  await until(() => /^\d+\n$/.test(box.read("code/app-kiki-a/agent.log")));
  await repo.kk("new", "b", ...create);
  repo.write(".kiki.toml", '[workspace]\nsetup = "touch other.log"\n');
  expect((await repo.kkTry("new", "c", ...create)).code).toBe(3);
});

test("a setup that fails is quoted, and the thread is undone", async () => {
  const { box, repo } = await start();
  box.config('[workspace]\nsetup = "echo no such package; exit 4"\n');
  const before = await traces(repo);
  const { code, stderr } = await repo.kkTry("new", "a", "--harness", "shell");
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/workspace.setup failed with status 4\n {2}no such package/),
  ]);
  expect(await traces(repo)).toEqual(before);
  expect((await repo.kkApprove("repair", "a", "--apply", "discard")).code).toBe(0);
  expect(await repo.kkJson("ls", "--all")).toEqual([]);
});

test("with LFS files and a submodule, creation says what is lacking, and a close commits nothing", async () => {
  const box = sandbox();
  const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n";
  const library = await box.repo("library", { kind: "git" });
  const repo = await box.repo("app", {
    kind: "git",
    files: { ".gitattributes": "*.bin filter=lfs\n", "a.bin": pointer },
  });
  await repo.sh(
    `git -c protocol.file.allow=always submodule -q add ${library.path} vendor; git commit -qm Vendor; kk init --colocate`,
  );
  expect((await repo.kkTry("new", "a", "--harness", "shell")).stderr).toMatch(/LFS[\s\S]*submodules/);
  expect((await repo.kkApprove("close", "a")).code).toBe(0);
  expect(await revisions(repo, "main..a", "empty")).toEqual(["true"]);
});

test("kk new attaches from outside tmux, and kk new and kk switch move the client from inside", async () => {
  const { box, repo } = await start();
  const clients = () => box.tmux("list-clients", "-F", "#S");
  const terminal = repo.kkTerminal("new", "one", "--harness", "shell");
  await until(async () => (await clients()) === "app-one");
  await typeIn(box, (await panesOf(box, "app-one")).shell, "kk new two --harness shell");
  await until(async () => (await clients()) === "app-two");
  expect((await summaryOf(repo, "two")).follows).toBe("one");
  await typeIn(box, (await panesOf(box, "app-two")).shell, "kk switch one");
  await until(async () => (await clients()) === "app-one");

  // From a session of another server, that client is replaced, and nothing is nested.
  await box.tmux("detach-client", "-s", "app-one");
  expect(await terminal.exited).toBe(0);
  repo.terminal("tmux", "-L", "other", "new-session", "kk switch two; sleep 600");
  await until(async () => (await clients()) === "app-two");
  expect(await box.tmux("-L", "other", "list-clients")).toBe("");
});

test("kk switch brings back closed panes, and a narrow terminal skips the sidebar", async () => {
  const { box, repo } = await start();
  const { summary } = await repo.newThread("a", "--sidebar");
  const panes = await panesOf(box, summary.session);
  expect(Object.keys(panes)).toEqual(["sidebar", "agent", "shell"]);
  await until(async () => (await box.tmux("capture-pane", "-p", "-t", panes.sidebar)).includes("STACK"));
  for (const role of ["sidebar", "shell"]) await box.tmux("kill-pane", "-t", panes[role]);
  await repo.kk("switch", "a");
  const restored = await panesOf(box, summary.session);
  expect([Object.keys(restored), restored.agent]).toEqual([["sidebar", "agent", "shell"], panes.agent]);

  await repo
    .kkTerminal("new", "b", "--harness", "shell", "--sidebar", "--detach", { cols: 90 })
    .waitFor("enter it with")
    .then((text) => expect(text).toContain("sidebar is skipped"));
  expect(Object.keys(await panesOf(box, "app-b"))).toEqual(["agent", "shell"]);
});
