import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { briefOf, scriptedFleet, statesOf } from "../support/delivery.ts";
import { GitHub } from "../support/github/index.ts";
import { openOverlay } from "../support/overlay.ts";
import { approved, publish } from "../support/publishing.ts";
import { isAlive, sandbox, until } from "../support/sandbox.ts";

const makes = (file, more = {}) => ({ does: `echo done > ${file}`, gate: `test -f ${file}`, ...more });
/** Holds only in kiki's own workspace, which is where a gate runs under the merge lock. */
const UNDER_LOCK = "case $PWD in *-kiki-gate-*) true;; *) false;; esac";

test("briefs ship in dependency order, and the result is a thread that lands", async () => {
  const box = sandbox();
  const fleet = await scriptedFleet(box, {
    api: {
      does: "cp db.txt api.txt",
      gate: "test -f api.txt",
      deps: ["db"],
      title: "Serve it",
      acceptance: ["It answers"],
    },
    db: {
      does: [
        "echo wrong > db.txt; jj commit -m wip; echo x > stray.txt",
        "rm stray.txt",
        "echo right > db.txt",
      ],
      gate: "date > gate.log; grep right db.txt || { echo 'db says no'; exit 7; }",
      scope: ["db.txt"],
      title: "Add the table",
    },
  });
  const { repo } = fleet;
  const { plan, code, text } = await repo.kkApprove(...fleet.args);

  expect(plan).toContain("gate: date > gate.log; grep right db.txt || { echo 'db says no'; exit 7; }");
  expect(plan).toContain("moves the new bookmark deliver-parts, and its thread is then closed");
  expect([code, text]).toEqual([0, expect.stringMatching(/db +shipped .* 3 attempts/)]);
  expect(fleet.prompt("api")).toContain("- It answers");
  expect(fleet.prompt("db", 1)).toContain("outside the brief's scope, and must be undone: stray.txt\n");
  expect(fleet.prompt("db", 2)).toMatch(/exit 7.*\ndb says no/);
  // One commit each: no failed attempt, and nothing that the gate left.
  expect(await fleet.subjects("deliver-parts")).toEqual(["Start", "Add the table", "Serve it"]);
  expect(await fleet.files("deliver-parts")).toEqual(["README.md", "api.txt", "db.txt"]);
  expect(await fleet.subjects("main")).toEqual(["Start"]);
  const run = await fleet.status();
  expect(run).toMatchObject({ state: "done", target: "deliver-parts", lastError: null });
  expect(briefOf(run, "api")).toMatchObject({
    thread: "api",
    commit: await repo.git("rev-parse", "deliver-parts"),
  });
  expect((await repo.kkJson("ls")).map(({ name }) => name)).toEqual(["deliver-parts"]);
  expect(readdirSync(box.file("code")).sort()).toEqual(["app", "app-kiki-deliver-parts"]);
  expect(await repo.jj("log", "--no-graph", "-r", "empty() ~ working_copies() ~ root()")).toBe("");

  // A brief's closed thread no longer owns what it shipped.
  expect((await repo.kkApprove("thread", "destroy", "api")).code).toBe(0);
  expect((await repo.kkApprove("land")).code).toBe(0);
  expect(repo.read("api.txt")).toBe("right\n");
});

test("the result of a delivery is published as one pull request, with a commit for each brief", async () => {
  const box = sandbox();
  const github = await GitHub.start(box);
  const fleet = await scriptedFleet(box, {
    a: makes("a.txt", { title: "Add a" }),
    b: makes("b.txt", { title: "Add b", deps: ["a"] }),
  });
  const remote = await github.host(fleet.repo);
  await approved(fleet.repo, ...fleet.args);
  await publish(fleet.repo, "deliver-parts");
  expect(remote.pulls).toMatchObject([{ branch: "deliver-parts", base: "main" }]);
  expect(remote.subjects("deliver-parts").sort()).toEqual(["Add a", "Add b"]);
});

test("enter in the overlay's view of a delivery goes to the brief's thread", async () => {
  const box = sandbox();
  const fleet = await scriptedFleet(box, { a: { does: "touch $DESK/began; await never", gate: "false" } });
  await fleet.start();
  await until(() => fleet.desk.exists("began"));
  const overlay = await openOverlay(fleet.repo);
  await overlay.key("D", /a +making/, "enter thread");
  overlay.press("enter");
  await until(async () => (await box.tmux("list-clients", "-F", "#S")) === "app-a");
});

test("--onto main keeps the edits of a git checkout that is on main, and refuses to overwrite one", async () => {
  const fleet = await scriptedFleet(sandbox(), { a: makes("a.txt"), b: makes("b.txt", { deps: ["a"] }) });
  const { repo } = fleet;
  repo.write("README.md", "my edit\n");
  repo.write("b.txt", "mine\n");
  await repo.git("add", "README.md");
  await fleet.start("--onto", "main");

  const run = await fleet.ended();
  expect(statesOf(run)).toEqual({ a: "shipped", b: "needs-human" });
  expect(run.lastError).toMatch(/git would not move main .*b\.txt/);
  expect(repo.read("b.txt")).toBe("mine\n");

  await repo.sh("mv b.txt mine.txt; git rm -q --cached --ignore-unmatch b.txt");
  await repo.kk("deliver", "resume");
  expect(await repo.git("status", "--short", "--branch")).toBe("## main\nM  README.md\n?? mine.txt");
  expect(await fleet.files("main")).toEqual(["README.md", "a.txt", "b.txt"]);
  expect(await repo.jj("diff", "--summary")).toBe("M README.md\nA mine.txt");
});

test("two briefs that pass alone and fail together: the second goes back to its agent", async () => {
  const alone = (id, other) => ({
    does: [`touch $DESK/${id}.began; await ${other}.began; echo 80 > ${id}.port`, `echo 81 > ${id}.port`],
    gate: `test -f ${id}.port && test -z "$(sort *.port | uniq -d | tee /dev/stderr)"`,
  });
  const fleet = await scriptedFleet(sandbox(), { a: alone("a", "b"), b: alone("b", "a") });
  await fleet.start();
  const run = await fleet.ended();
  expect(run.state).toBe("done");
  const second = run.briefs.find(({ attempts }) => attempts === 2);
  expect(fleet.prompt(second.id, 1)).toMatch(/failed on the rebased commit .*\n80/);
  expect(
    await fleet.repo.git("log", "--format=", "--patch", run.target, "--", `${second.id}.port`),
  ).not.toContain("+80");
});

test("two briefs that conflict: the second agent gets the markers, with the lock released", async () => {
  const edits = (id, other) => ({
    does: [
      `touch $DESK/${id}.began; await ${other}.began; echo ${id} >> README.md`,
      "cp README.md $DESK/markers; await c.shipped; sed -i.bak '/^[<=>|]/d' README.md; rm README.md.bak",
    ],
    gate: `grep -x ${id} README.md`,
  });
  const fleet = await scriptedFleet(sandbox(), {
    a: edits("a", "b"),
    b: edits("b", "a"),
    c: { does: "await markers; touch c.txt", gate: "test -f c.txt" },
  });
  await fleet.start();
  await fleet.statusWhen((run) => statesOf(run).c === "shipped");
  fleet.desk.write("c.shipped", "");
  expect((await fleet.ended()).state).toBe("done");
  expect(fleet.desk.read("markers")).toContain("<<<<<<<");
  expect((await fleet.repo.git("show", "deliver-parts:README.md")).split("\n").sort()).toEqual([
    "# App",
    "a",
    "b",
  ]);
});

test("a gate that hangs under the lock is ended with all that it started, and the queue goes on", async () => {
  const box = sandbox();
  box.config("[deliver]\ngate_timeout_seconds = 2\nattempts = 1\n");
  const detached = `node -e 'const c = child_process.spawn("sleep", ["600"], { detached: true }); console.log(c.pid); fs.writeFileSync(process.env.DESK + "/pid", String(c.pid))'`;
  const fleet = await scriptedFleet(box, {
    hangs: makes("a.txt", {
      gate: `test -f a.txt && if ${UNDER_LOCK}; then yes | head -c 3000000; ${detached}; fi`,
    }),
    after: makes("b.txt", { deps: ["hangs"] }),
    other: { does: "await pid; touch c.txt", gate: "sleep 600 & test -f c.txt" },
  });
  const { code, text } = await fleet.repo.kkApprove(...fleet.args);
  const run = await fleet.status();
  expect([code, statesOf(run)]).toEqual([3, { hangs: "needs-human", after: "waiting", other: "shipped" }]);
  expect(text.replace(/\s+/g, " ")).toContain("ran out of time on the rebased commit");
  expect(text).toContain("kk deliver resume");
  expect(run.lastError.split("\n").length).toBeLessThan(70);
  expect(isAlive(Number(fleet.desk.read("pid")))).toBe(false);
  expect(await fleet.files(run.target)).toEqual(["README.md", "c.txt"]);
  expect(box.read("code/app-kiki-hangs/a.txt")).toBe("done\n");
});

const pausesUnderLock = (file) =>
  makes(file, {
    gate: `test -f ${file} && if ${UNDER_LOCK}; then ls >> $DESK/seen; echo $$ > $DESK/held; await go; fi`,
  });

test("a target that the user moves in mid-merge is rebased onto, and gated, again", async () => {
  const fleet = await scriptedFleet(sandbox(), { a: pausesUnderLock("a.txt") });
  await fleet.start("--onto", "main");
  await until(() => fleet.desk.exists("held"));
  await fleet.repo.sh("echo mine > mine.txt; git add mine.txt; git commit -qm Mine");
  fleet.desk.write("go", "");
  expect((await fleet.ended()).state).toBe("done");
  expect(await fleet.subjects("main")).toEqual(["Start", "Mine", "Build the part named a."]);
  // Once before the move, once after it, and once in the final check.
  expect(fleet.desk.read("seen").match(/^(a|mine)\.txt$/gm)).toEqual([
    "a.txt",
    "a.txt",
    "mine.txt",
    "a.txt",
    "mine.txt",
  ]);
  expect(await fleet.repo.git("status", "--short", "--branch")).toBe("## main");
});

test("the daemon killed while it holds the lock: the gate is run again, and the queue goes on", async () => {
  const box = sandbox();
  const fleet = await scriptedFleet(box, {
    a: pausesUnderLock("a.txt"),
    b: { does: "await held; touch b.txt", gate: "test -f b.txt" },
  });
  const watching = fleet.repo.kkTerminal(...fleet.args);
  await watching.answer("y");
  await fleet.statusWhen((run) => statesOf(run).b === "merging");
  const orphan = Number(fleet.desk.read("held"));
  await box.killDaemon();
  await until(() => !isAlive(orphan));
  fleet.desk.write("go", "");
  expect(await watching.exited).toBe(0);
  expect(await fleet.subjects("deliver-parts")).toHaveLength(3);
  expect(fleet.desk.exists("a.prompt1") || fleet.desk.exists("b.prompt1")).toBe(false);
});

test.each(["merge:rebased", "merge:gated", "merge:moved"])(
  "a crash at %s ships the brief once",
  async (point) => {
    const box = sandbox();
    box.env.KKD_CRASH_AT = point;
    const fleet = await scriptedFleet(box, { a: makes("a.txt") });
    const daemon = box.daemonPid();
    await fleet.start("--onto", "main");
    await until(() => !isAlive(daemon));
    delete box.env.KKD_CRASH_AT;
    const run = await fleet.ended();
    expect([run.state, briefOf(run, "a").commit]).toEqual([
      "done",
      await fleet.repo.git("rev-parse", "main"),
    ]);
    expect(await fleet.subjects("main")).toHaveLength(2);
  },
);

test("a thread closed while it waits for the merge lock keeps its work, and its brief is not shipped", async () => {
  const fleet = await scriptedFleet(sandbox(), {
    a: pausesUnderLock("a.txt"),
    b: { does: "await held; echo kept > b.txt", gate: "test -f b.txt" },
  });
  const { repo } = fleet;
  await fleet.start();
  await fleet.statusWhen((run) => statesOf(run).b === "merging");
  expect((await repo.kkApprove("close", "b")).code).toBe(0);
  fleet.desk.write("go", "");

  const run = await fleet.ended();
  expect(briefOf(run, "b")).toMatchObject({
    state: "needs-human",
    commit: null,
    next: expect.stringContaining("kk reopen b"),
  });
  expect(await fleet.files(run.target)).toEqual(["README.md", "a.txt"]);
  expect(await repo.jj("--ignore-working-copy", "file", "show", "-r", "b", "b.txt")).toBe("kept");

  await repo.kk("reopen", "b");
  await repo.kk("deliver", "resume");
  expect(await fleet.files(run.target)).toContain("b.txt");
});

test("a gate that passes too soon, and a brief that breaks an earlier one, are mended in the manifest", async () => {
  const briefs = {
    a: makes("a.txt", { gate: "true" }),
    b: { does: "mv a.txt b.txt", gate: "test -f b.txt", deps: ["a"] },
  };
  const fleet = await scriptedFleet(sandbox(), briefs);
  await fleet.start();
  expect((await fleet.ended()).lastError).toMatch(/^a: the gate already passes/);
  expect(fleet.desk.exists("a.prompt0")).toBe(false);

  fleet.writeManifest({ ...briefs, a: makes("a.txt") });
  const second = await fleet.repo.kkApprove("deliver", "resume");
  expect([second.plan, second.code]).toEqual([expect.stringContaining("gate: test -f a.txt"), 3]);
  expect((await fleet.status()).lastError).toMatch(/^a: the gate failed on the final tip/);

  fleet.writeManifest({ ...briefs, a: makes("a.txt"), mend: makes("a.txt") });
  expect((await fleet.repo.kkApprove("deliver", "resume")).code).toBe(0);
  expect(fleet.desk.exists("a.prompt1")).toBe(false);
});

test("the gate's own workspace is set up like a thread's, and holds nothing that only the agent has", async () => {
  const box = sandbox();
  box.config('[workspace]\nsetup = "echo ready > setup.out"\n[deliver]\nattempts = 1\n');
  const fleet = await scriptedFleet(
    box,
    {
      honest: makes("a.txt", {
        gate: `test -f a.txt -a -f .env -a -f setup.out -a -n "$KIKI_PORT" && ! grep gate README.md && touch built.out && if ${UNDER_LOCK}; then echo gate >> README.md; fi`,
      }),
      ignored: { does: "touch b.txt built.out", gate: "test -f built.out", deps: ["honest"] },
      rewrites: {
        does: "jj describe -r @- -m hijacked 2> $DESK/refusal; touch c.txt",
        gate: "test -f c.txt && ! grep gate README.md",
        deps: ["honest"],
      },
    },
    { files: { ".gitignore": ".env\n*.out\n" } },
  );
  fleet.repo.write(".env", "KEY=made-up\n");
  await fleet.start("--parallel", "1");
  expect(statesOf(await fleet.ended())).toEqual({
    honest: "shipped",
    ignored: "needs-human",
    rewrites: "shipped",
  });
  expect(fleet.desk.read("refusal")).toContain("immutable");
});

test("with no terminal the plan waits; Ctrl-C leaves the run going; cancel keeps its work", async () => {
  const box = sandbox();
  const fleet = await scriptedFleet(box, {
    a: { does: "echo half > a.txt; touch $DESK/began; await never", gate: "false" },
  });
  const { repo } = fleet;
  const asked = await repo.kkTry(...fleet.args);
  expect([asked.code, await repo.kkJson("ls")]).toEqual([3, []]);
  await repo.kkApprove("approve", /plan (\w+)$/m.exec(asked.stdout)[1]);
  await until(() => fleet.desk.exists("began"));

  const watching = repo.kkTerminal("deliver", "resume");
  await watching.waitFor("agent at work");
  watching.press("ctrl-c");
  await watching.waitFor("goes on");
  expect((await repo.kkTry(...fleet.args)).stderr).toContain("has not ended");

  expect(await repo.kkJson("deliver", "cancel")).toMatchObject({ state: "cancelled" });
  expect(box.read("code/app-kiki-a/a.txt")).toBe("half\n");
  expect(await repo.kkJson("ls")).toMatchObject([{ name: "a", lifecycle: "Active" }]);
});

test("a direct run is one brief, and bad requests start nothing", async () => {
  const box = sandbox();
  const { repo, desk, files } = await scriptedFleet(box, { unused: makes("x") });
  desk.write("Login page.md", "\uFEFF# Add a login page\r\n\r\nWith `$quotes`.\r\n");
  desk.write("bad.yaml", "briefs:\n  - id: a\n");
  const epic = desk.file("Login page.md");
  const makers = [
    "--harness",
    "shell",
    "--harness-arg",
    box.program("copy", 'cp "$KIKI_PROMPT_FILE" login.txt'),
  ];
  for (const [args, code, message] of [
    [[epic], 2, "--direct or --decompose"],
    [[epic, "--direct", "--decompose"], 2, "only one of"],
    [[epic, "--decompose", "--gate", "true"], 2, "goes with --direct"],
    [["nowhere.md", "--direct"], 1, "does not exist"],
    [[epic, "--direct", "--harness", "shell"], 2, "needs a program"],
    [[epic, "--decompose"], 1, "claude"],
    [["--manifest", desk.file("bad.yaml")], 1, "line 2: a: gate_command is missing"],
    [["status"], 1, "has no delivery"],
  ]) {
    expect(await repo.kkTry("deliver", ...args)).toMatchObject({
      code,
      stderr: expect.stringContaining(message),
    });
  }

  const terminal = repo.kkTerminal("deliver", epic, ...makers);
  await terminal.waitFor("[i/d]");
  terminal.type("i\r");
  expect(await terminal.answer("y")).toContain("gate: none");
  expect(await terminal.exited).toBe(0);
  expect(await files("deliver-login-page")).toContain("login.txt");
  expect(await repo.git("show", "deliver-login-page:login.txt")).toContain(
    "# Add a login page\n\nWith `$quotes`.",
  );
});
