import fs from "node:fs";
import { expect, test } from "vitest";
import { installAgents } from "../support/agents.ts";
import { isAlive, sandbox, signal, until } from "../support/sandbox.ts";
import {
  IGNORING,
  jjRead,
  panesOf,
  recovered,
  revisions,
  sessionsOf,
  summaryOf,
  traces,
  typeIn,
} from "../support/threads.ts";
import { findTool } from "../support/tools.ts";

const script = (text: string) => ["sh", "-c", text].flatMap((word) => ["--harness-arg", word]);

async function start() {
  const box = sandbox();
  return { box, repo: await box.repo("app", { files: IGNORING, init: true }) };
}

test("close keeps every file that exists nowhere else, and reopen puts it back", async () => {
  const { box, repo } = await start();
  repo.write(".env", "KEY=1\n");
  repo.write("api/.env", "KEY=2\n");
  const auth = await repo.newThread("auth");
  const files = {
    "edit.txt": "never recorded\n",
    "src/target/arch.rs": "tracked, though its folder's name is disposable\n",
    "src/target/notes.log": "ignored, beside it\n",
    "api/.env": "KEY=changed\n",
    "data/a b/ü.csv": "ignored\n",
    "big.bin": "x".repeat(2_000_000),
    "nested/target/work.txt": "in a nested repo\n",
  };
  for (const [name, text] of Object.entries(files)) auth.write(name, text);
  auth.write("node_modules/x/index.js", "rebuilt\n");
  await auth.at("nested").git("init", "-q");
  const [head] = await revisions(repo, "auth");

  const { plan, code } = await repo.kkApprove("close", "auth");
  expect(code).toBe(0);
  expect(plan).toMatch(
    /app-auth[\s\S]*app-kiki-auth[\s\S]*big.bin {2}2.0 MB[\s\S]*api\/.*[\s\S]*Deletes.*\n\s+node_modules\n\s+.env\n[\s\S]*Keeps 1 revision[\s\S]*No PR is open/,
  );
  expect(await traces(repo)).toMatchObject({ folders: ["app"], workspaces: ["default"], sessions: [] });
  expect(await jjRead(repo, "file", "show", "-r", "auth", "edit.txt")).toBe("never recorded");
  expect([recovered(box, "ü.csv"), recovered(box, "index.js")]).toEqual([["ignored\n"], []]);
  expect([await repo.kkJson("ls"), (await summaryOf(repo, "auth")).lifecycle]).toEqual([[], "Closed"]);
  expect((await repo.kkTry("switch", "auth")).stderr).toContain("kk reopen auth");

  await repo.kk("reopen", "auth");
  for (const [name, text] of Object.entries({ ...files, ".env": "KEY=1\n" }))
    expect(auth.read(name)).toBe(text);
  await auth.at("nested").git("status");
  expect([await revisions(auth, "@"), recovered(box, "ü.csv")]).toEqual([[head], []]);
  expect(await summaryOf(repo, "auth")).toMatchObject({ lifecycle: "Active", checkpoint: "current" });
});

test("a file written between the plan and the freeze stops the close, and the agent goes on working", async () => {
  const { box, repo } = await start();
  const auth = await repo.newThread(
    "auth",
    ...script(`while :; do echo x >> ${box.root}/beats; sleep 0.02; done`),
  );
  for (const name of ["late.txt", "late.log", "README.md"]) {
    const terminal = repo.kkTerminal("close", "auth");
    await terminal.waitFor("[y/N]");
    auth.write(name, "written late\n");
    await terminal.answer("y");
    expect([await terminal.exited, terminal.text()]).toEqual([
      1,
      expect.stringContaining(`${name} changed after the plan`),
    ]);
    const beats = box.read(`${box.root}/beats`).length;
    await until(() => box.read(`${box.root}/beats`).length > beats);
    expect([auth.read(name), (await summaryOf(repo, "auth")).lifecycle]).toEqual([
      "written late\n",
      "Active",
    ]);
  }
  expect((await repo.kkApprove("close", "auth")).code).toBe(0);
});

test.each([
  ["an edit", "echo late > README.md", "README.md", "late"],
  ["a swap of folders", "mv lib ../old && mv ../other lib", "lib/a", "other"],
  ["a deletion", "rm README.md", "README.md", ""],
])("%s just after the plan's snapshot is recorded too", async (_, change, path, text) => {
  const box = sandbox();
  const armed = `${box.root}/armed`;
  const late = `case "$*" in *"util snapshot") rm ${armed} 2>/dev/null && cd "$2" && ${change};; esac`;
  box.program("jj", `${findTool("jj")} "$@" || exit; ${late}; exit 0`);
  const repo = await box.repo("app", { files: IGNORING, init: true });
  const auth = await repo.newThread("auth");
  await auth.sh("mkdir lib ../other; echo the first > lib/a; echo other > ../other/a");
  box.write(armed, "");
  expect([(await repo.kkApprove("close", "auth")).code, box.exists(armed)]).toEqual([0, false]);
  const shown = await repo.run("jj", "file", "show", "-r", "auth", path);
  expect(shown.stdout.trim()).toBe(text);
});

test("a workspace of many files is checked and kept like a small one", async () => {
  const { box, repo } = await start();
  const auth = await repo.newThread("auth");
  await auth.sh("mkdir data; cd data; seq 4100 | xargs touch; echo last > z.csv");
  const terminal = repo.kkTerminal("close", "auth");
  await terminal.waitFor("[y/N]");
  auth.write("late.txt", "written late\n");
  await terminal.answer("y");
  expect([await terminal.exited, terminal.text()]).toEqual([1, expect.stringContaining("late.txt changed")]);
  expect((await repo.kkApprove("close", "auth")).code).toBe(0);
  expect([auth.exists(), recovered(box, "z.csv")]).toEqual([false, ["last\n"]]);
});

test("deleting the files is left until later, even to the next daemon, and kk doctor names what will not go", async () => {
  const { box, repo } = await start();
  const trash = () => fs.readdirSync(repo.file(".jj")).filter((name) => name.startsWith("kiki-"));
  const [hold, refuse] = [`${box.root}/hold`, `${box.root}/refuse`];
  box.program(
    "rm",
    `case "$*" in *kiki-deleted-*)
      [ -e ${refuse} ] && exit 1
      [ -e ${hold} ] && echo $$ > ${hold} && exec sleep 600;;
    esac; exec /bin/rm "$@"`,
  );
  box.write(hold, "");
  await repo.newThread("auth");
  expect((await repo.kkApprove("close", "auth")).code).toBe(0);
  expect([(await traces(repo)).folders, trash().length]).toEqual([["app"], 1]);
  const deleter = await until(() => Number(box.read(hold)));
  await box.killDaemon();
  signal(deleter);
  box.remove(hold);
  await repo.kk("reopen", "auth");
  await until(() => trash().length === 0);

  box.write(refuse, "");
  await repo.kkApprove("close", "auth");
  await until(() => trash().join().includes("undeletable"));
  expect(await repo.kk("doctor")).toContain(`fix: sudo rm -rf ${repo.file(".jj")}/${trash()[0]}`);
});

test("a process outside the session that is writing there stops the close, and is left alone", async () => {
  const { repo } = await start();
  const auth = await repo.newThread("auth");
  const writer = auth.run("sh", "-c", "exec sleep 600 > out.log");
  await until(() => auth.exists("out.log"));
  const { code, text } = await repo.kkApprove("close", "auth");
  expect([code, text]).toEqual([
    1,
    expect.stringContaining(`(pid ${writer.pid}) has ${auth.file("out.log")} open for writing`),
  ]);
  expect([isAlive(writer.pid), (await summaryOf(repo, "auth")).lifecycle]).toEqual([true, "Active"]);
});

test("so does one that opens a file while the freeze waits for a jj", async () => {
  const { box, repo } = await start();
  fs.copyFileSync("/bin/sh", `${box.root}/jj`);
  const waits = `: > ${box.root}/began; until [ -e ${box.root}/go ]; do sleep 0.01; done`;
  const auth = await repo.newThread(
    "auth",
    ...script(`echo $$ > ${box.root}/pid; ${box.root}/jj -c '${waits}'; sleep 600`),
  );
  auth.write("out.log", "");
  await until(() => box.exists(`${box.root}/began`));
  const terminal = repo.kkTerminal("close", "auth");
  await terminal.answer("y");
  await until(async () => (await box.sh(`ps -o stat= -p $(cat ${box.root}/pid)`)).includes("T"));
  const writer = auth.run("sh", "-c", `exec >> out.log; touch ${box.root}/go; exec sleep 600`);
  expect([await terminal.exited, terminal.text()]).toEqual([
    1,
    expect.stringContaining(`(pid ${writer.pid}) has ${auth.file("out.log")} open for writing`),
  ]);
});

test("what a process writes as it ends is kept, and none of the session's is left", async () => {
  const { box, repo } = await start();
  const auth = await repo.newThread(
    "auth",
    ...script(
      `trap 'echo last words > saved.txt; exit' TERM; nohup sleep 600 >/dev/null 2>&1 & echo $! > ${box.root}/pid; while :; do sleep 0.02; done`,
    ),
  );
  const pid = await until(() => Number(box.read(`${box.root}/pid`)));
  const { code, text } = await repo.kkApprove("close", "auth");
  expect([code, text]).toEqual([0, expect.stringMatching(/moved to .*recovery/)]);
  expect([auth.exists(), recovered(box, "saved.txt"), isAlive(pid)]).toEqual([
    false,
    ["last words\n"],
    false,
  ]);
});

test("typed in the thread's own shell pane, close reports, and the client goes to the parent", async () => {
  const { box, repo } = await start();
  await repo.newThread("base");
  const auth = await repo.newThread("auth", "--follows", "base");
  await repo.newThread("other");
  const terminal = repo.kkTerminal("switch", "auth");
  await until(async () => (await box.tmux("list-clients", "-F", "#S")) === "app-auth");
  const { shell } = await panesOf(box, "app-auth");
  await typeIn(box, shell, `kk close > ${box.root}/said; echo "status $?" >> ${box.root}/said`);
  await terminal.waitFor("[y/N]");
  await typeIn(box, shell, "y");
  await until(() => /^closed auth.*\nstatus 0\n$/.test(box.read(`${box.root}/said`)));
  await until(async () => (await sessionsOf(box)).join() === "app-base,app-other");
  expect([await box.tmux("list-clients", "-F", "#S"), auth.exists()]).toEqual(["app-base", false]);
});

test("a thread reopens on its rewritten parent, with nothing divergent, and follows it again", async () => {
  const { repo } = await start();
  const base = await repo.newThread("base");
  base.write("base.txt", "1\n");
  const auth = await repo.newThread("auth", "--follows", "base");
  auth.write("auth.txt", "mine\n");
  auth.write("debug.log", "private\n");
  await repo.kkApprove("close", "auth");
  base.write("base.txt", "2\n");
  base.write(".gitignore", "");
  await base.kk("sync");
  const { stderr } = await repo.kkTry("reopen", "auth");
  expect([auth.read("base.txt"), auth.read("auth.txt"), await revisions(repo, "divergent()")]).toEqual([
    "2\n",
    "mine\n",
    [],
  ]);
  // No longer ignored, it would have been committed.
  expect([auth.exists("debug.log"), stderr]).toEqual([false, expect.stringContaining("left debug.log in")]);
  await base.sh("jj commit -m Two; echo 3 > base.txt; kk sync");
  await auth.kk("sync");
  expect(auth.read("base.txt")).toBe("3\n");
});

test("a child still gets what its parent did just before closing", async () => {
  const { repo } = await start();
  const base = await repo.newThread("base");
  base.write("one.txt", "1\n");
  const auth = await repo.newThread("auth", "--follows", "base");
  auth.write("auth.txt", "mine\n");
  await base.sh("jj commit -m One; echo 2 > two.txt");
  expect((await repo.kkApprove("close", "base")).plan).toContain("auth follows it");
  await auth.kk("sync");
  expect([auth.read("two.txt"), auth.read("auth.txt"), await revisions(repo, "divergent()")]).toEqual([
    "2\n",
    "mine\n",
    [],
  ]);
});

test("a stale thread with edits closes whole, and an ignored file at a path that its parent now tracks is kept", async () => {
  const { box, repo } = await start();
  const base = await repo.newThread("base");
  base.write("base.txt", "1\n");
  const auth = await repo.newThread("auth", "--follows", "base");
  auth.write("auth.txt", "mine\n");
  auth.write("notes.log", "private\n");
  await base.sh(
    "echo 2 > base.txt; echo shared > notes.log; jj file track --include-ignored notes.log; jj status",
  );
  expect((await repo.kkApprove("close", "auth")).code).toBe(0);
  expect(recovered(box, "notes.log")).toEqual(["private\n"]);
  await repo.kk("reopen", "auth");
  expect(["base.txt", "auth.txt", "notes.log"].map((name) => auth.read(name))).toEqual([
    "2\n",
    "mine\n",
    "shared\n",
  ]);
  expect([recovered(box, "notes.log"), await revisions(repo, "divergent()")]).toEqual([["private\n"], []]);
});

test("when its checkpoint is gone, named plans say where to start; a reopen that fails leaves it closed", async () => {
  const { box, repo } = await start();
  const auth = await repo.newThread("auth");
  auth.write("debug.log", "kept\n");
  await repo.kkApprove("close", "auth");
  const closed = await traces(repo);
  expect((await repo.kkTry("reopen", "auth", { env: { KIKI_WORKSPACE_SETUP: "false" } })).code).toBe(1);
  expect([
    await traces(repo),
    (await summaryOf(repo, "auth")).lifecycle,
    recovered(box, "debug.log"),
  ]).toEqual([closed, "Closed", ["kept\n"]]);

  await repo.jj("abandon", "auth");
  const { code, stderr } = await repo.kkTry("reopen", "auth");
  expect([code, stderr]).toEqual([3, expect.stringContaining("reopen-at-trunk")]);
  await repo.kk("repair", "auth", "--apply", "reopen-at-trunk");
  expect([auth.read("debug.log"), await revisions(auth, "@")]).toEqual([
    "kept\n",
    await revisions(repo, "auth"),
  ]);
});

test("reopen resumes the conversation, unless it is to be fresh", async () => {
  const { box, repo } = await start();
  const model = await installAgents(box, { trusted: [repo] });
  await repo.kk("new", "auth", "-m", "FIRST-TASK");
  await repo.kk("wait", "auth");
  const conversationAfter = async (marker: string, ...flags: string[]) => {
    expect((await repo.kkApprove("close", "auth")).code).toBe(0);
    await repo.kk("reopen", "auth", ...flags);
    const asked = model.script(marker, "Done.");
    await repo.kk("send", "auth", "-m", marker);
    const { text } = await until(() => asked.requests[0]);
    await repo.kk("wait", "auth");
    return text;
  };
  expect(await conversationAfter("SECOND-TASK")).toContain("FIRST-TASK");
  expect(await conversationAfter("THIRD-TASK", "--fresh")).not.toContain("FIRST-TASK");
});

test("rename moves the session and the bookmark, but not the directory or a pushed bookmark", async () => {
  const { box, repo } = await start();
  const auth = await repo.newThread("auth");
  await repo.newThread("other");
  expect((await repo.kkTry("thread", "rename", "auth", "other")).stderr).toContain("already exists");
  await repo.kk("thread", "rename", "auth", "feat/login");
  expect(await summaryOf(repo, "feat/login")).toMatchObject({
    lifecycle: "Active",
    bookmark: "feat/login",
    session: "app-feat-login",
    workspace: auth.path,
  });
  expect(await traces(repo)).toMatchObject({
    bookmarks: ["feat/login", "main", "other"],
    sessions: ["app-feat-login", "app-other"],
  });

  await box.git("init", "-q", "--bare", "origin.git");
  await auth.sh(
    `echo x > x; jj describe -m X; jj git remote add origin ${box.file("origin.git")}; jj git push -b feat/login`,
  );
  await repo.kk("thread", "rename", "feat/login", "signin");
  expect(await summaryOf(repo, "signin")).toMatchObject({ bookmark: "feat/login", session: "app-signin" });
  expect((await repo.newThread("auth")).path).toBe(`${auth.path}-2`);
});

test("destroy keeps revisions and untracked files, and refuses a thread that has a follower", async () => {
  const { box, repo } = await start();
  const base = await repo.newThread("base");
  base.write("base.txt", "work\n");
  base.write("debug.log", "kept\n");
  await repo.newThread("auth", "--follows", "base");
  expect((await repo.kkTry("thread", "destroy", "base")).stderr).toContain("auth follows base");
  await repo.kkApprove("close", "auth");
  expect((await repo.kkApprove("thread", "destroy", "auth", "--keep-log")).code).toBe(0);
  const { code, text } = await repo.kkApprove("thread", "destroy", "base");
  expect([code, text]).toEqual([0, expect.stringMatching(/untracked files stay in .*recovery\/base-/)]);
  expect(await traces(repo)).toEqual({
    folders: ["app"],
    workspaces: ["default"],
    bookmarks: ["main"],
    sessions: [],
  });
  expect([await revisions(repo, "files(base.txt)"), recovered(box, "debug.log")]).toEqual([
    [expect.any(String)],
    ["kept\n"],
  ]);
  expect((await repo.newThread("auth")).summary.lifecycle).toBe("Active");
});

test("--abandon-revisions lists the thread's own commits, and is refused with anything on top", async () => {
  const { repo } = await start();
  const base = await repo.newThread("base");
  await base.sh("echo b > b; jj commit -m 'Of the parent'");
  const auth = await repo.newThread("auth", "--follows", "base");
  await auth.sh(
    "echo 1 > one; jj commit -m First; echo 2 > two; jj describe -m Second; jj new --no-edit -m 'On top' @-",
  );
  const destroy = ["thread", "destroy", "auth", "--abandon-revisions"];
  expect((await repo.kkTry(...destroy)).stderr).toMatch(/On top is on top of them/);
  await auth.jj("abandon", "subject('On top')");
  const { plan, code } = await repo.kkApprove(...destroy);
  expect([code, plan]).toEqual([0, expect.stringMatching(/Abandons 2 revisions.*\n.*Second\n.*First\n/)]);
  expect(await revisions(repo, "~::main & description(glob:'?*')", "description.first_line()")).toEqual([
    "Of the parent",
  ]);
});
