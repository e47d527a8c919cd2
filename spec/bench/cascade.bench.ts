import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { expect, test } from "vitest";
import { installAgents, sh } from "../support/agents.ts";
import { type Folder, KK, type Sandbox, sandbox, until } from "../support/sandbox.ts";
import {
  daemonMegabytes,
  LARGE,
  memoryTarget,
  nodeStart,
  report,
  rest,
  SIZE,
  sideBySide,
  timed,
  timedCommand,
} from "./frame.ts";

const SHARED = "src/d0/f0.txt";
const OWN = "src/d1/f50.txt";

/** The alternative: a stack of git worktrees, each with one commit on the one before. */
async function gitStack(box: Sandbox, depth: number): Promise<Folder[]> {
  const repo = await box.repo("plain", { files: SIZE.files, kind: "git" });
  const stack: Folder[] = [];
  for (let n = 0; n < depth; n++) {
    const tree = box.at(`code/plain-${n}`);
    await repo.git("worktree", "add", "-q", "-b", `b${n}`, tree.path, n ? `b${n - 1}` : "main");
    await tree.sh(`echo ${n} > work-${n}.txt; git add -A; git commit -qm Work`);
    stack.push(tree);
  }
  // git reads again every file that is as new as its index.
  await rest(1100);
  for (const tree of stack) await tree.git("status");
  return stack;
}

async function amendInGit(parent: Folder, round: number) {
  parent.write(SHARED, `${round}\n`);
  await parent.git("commit", "-qa", "--amend", "--no-edit");
}

const gitRebase = (n: number) => ["rebase", "-q", "--autostash", "--onto", `b${n - 1}`, "HEAD~1"];

test("one dirty child", async () => {
  const box = sandbox();
  const [gitParent, gitChild] = await gitStack(box, 2);
  const repo = await box.repo("app", { files: SIZE.files, init: true });
  const model = await installAgents(box, { trusted: [repo] });
  const parent = await repo.newThread("parent");
  parent.write("work.txt", "work\n");
  const pipe = `${box.root}/pipe`;
  await box.must("mkfifo", pipe);
  let onRequest = (_: string) => {};
  model.always("THE-TASK", ({ latest }) => {
    onRequest(latest);
    return sh(`cat ${pipe}`);
  });
  const child = await repo.newThread(
    "child",
    "--follows=parent",
    "--harness",
    "claude-code",
    "-m",
    "THE-TASK",
  );

  /** From the end of one of Claude Code's tool calls to its next request. */
  async function cycle(duringTheCall: () => unknown, expected: string) {
    const call = await fs.promises.open(pipe, "w");
    await duringTheCall();
    await rest();
    const asked = new Promise<string>((resolve) => {
      onRequest = resolve;
    });
    const took = await timed(() => Promise.all([call.close(), asked]));
    expect(await asked).toContain(expected);
    await rest();
    return took;
  }

  function bothEdit(ofChild: string, line: string) {
    child.write(ofChild, child.read(ofChild) + line);
    parent.write(SHARED, line + parent.read(SHARED));
    return parent.jj("util", "snapshot");
  }

  const ms = await sideBySide(
    {
      async git(round) {
        await amendInGit(gitParent, round);
        gitChild.write(OWN, `${round}\n`);
        await rest();
        return timedCommand(gitChild, "git", ...gitRebase(1));
      },
      plain: () => cycle(() => {}, ""),
      apart: (round) => cycle(() => bothEdit(OWN, `${round} apart\n`), SHARED),
      together: (round) => cycle(() => bothEdit(SHARED, `${round} together\n`), SHARED),
      // A changed mode is one of the things that kiki leaves to jj, as it does a conflict.
      parked: (round) =>
        cycle(async () => {
          await child.must("chmod", round % 2 ? "-x" : "+x", SHARED);
          await bothEdit(SHARED, `${round} together\n`);
        }, SHARED),
    },
    { rounds: LARGE ? 5 : 11, warmUp: 1 },
  );
  expect(child.read(SHARED)).toMatch(/^\d+ together\n[^<]*\d+ together\n$/);
  const baseline = { what: "`git rebase --autostash`", value: ms.git };
  const row = (what: string, value: number) => report({ what, value: value - ms.plain, baseline, target: 2 });
  row("One dirty child caught up, as the agent waits", ms.apart);
  row("The same, when both have edited one file", ms.together);
  report({ what: "The same, when jj has to merge", value: ms.parked - ms.plain, baseline });
});

/** Resolves when every one of the files has this text. */
function allRead(files: string[], text: string): Promise<unknown> {
  const reads = (file: string) =>
    new Promise<void>((resolve) => {
      const watcher = fs.watch(file.replace(/\/[^/]+$/, ""), () => {
        if (!fs.existsSync(file)) return;
        fs.readFile(file, "utf8", (_, found) => found === text && resolve(watcher.close()));
      });
    });
  return Promise.all(files.map(reads));
}

test("a stack of idle threads", async () => {
  const box = sandbox();
  const depth = SIZE.threads + 1;
  const inGit = await gitStack(box, depth);
  const repo = await box.repo("app", { files: SIZE.files, init: true });
  const stack = [];
  for (let n = 0; n < depth; n++) {
    // A program that has exited is an idle agent.
    const flags = n ? ["--follows", `t${n - 1}`, "--harness-arg", "true"] : [];
    const thread = await repo.newThread(`t${n}`, ...flags);
    await thread.sh(`echo ${n} > work-${n}.txt; jj describe -m Work`);
    stack.push(thread);
  }
  const [parent, ...children] = stack;
  const ms = await sideBySide(
    {
      async git(round) {
        await amendInGit(inGit[0], round);
        await rest();
        return inGit
          .slice(1)
          .reduce((sum, tree, n) => sum + timedCommand(tree, "git", ...gitRebase(n + 1)), 0);
      },
      async kiki(round) {
        parent.write(SHARED, `${round}\n`);
        const files = children.map((child) => child.file(SHARED));
        const arrived = allRead(files, `${round}\n`);
        await parent.jj("util", "snapshot");
        const took = await timed(() => arrived);
        await repo.kk("wait", ...children.map(({ summary }) => summary.name), "--for", "in-sync");
        await rest();
        return took;
      },
    },
    { rounds: LARGE ? 3 : 9, warmUp: 1 },
  );
  const baseline = { what: "the git loop", value: ms.git };
  report({ what: `A stack of ${children.length} idle threads`, value: ms.kiki, baseline, target: 0.5 });
});

test("memory over many cascades", async () => {
  const box = sandbox();
  const repo = await box.repo("app", { files: 100, init: true });
  const parent = await repo.newThread("t0");
  parent.write(SHARED, "work\n");
  const children = [];
  for (let n = 1; n <= 10; n++)
    children.push(await repo.newThread(`t${n}`, "--follows", "t0", "--harness-arg", "true"));
  const cascades = async (count: number) => {
    for (let round = 0; round < count / children.length; round++) {
      const text = `${count} ${round}\n`;
      children[round % children.length].write(OWN, text);
      parent.write(SHARED, text);
      await parent.kk("sync");
      await until(() => children.every((child) => child.read(SHARED) === text));
    }
    return daemonMegabytes(box);
  };
  const baseline = { what: "after the first 300", value: await cascades(300) };
  const value = await cascades(1000);
  report({ what: "Daemon memory after 1,000 more cascades", value, unit: "MB", baseline, target: 1.1 });
  report({ what: "The same, against 11 threads' share", value, unit: "MB", target: memoryTarget(11) });
});

test("missed operations", async () => {
  const box = sandbox();
  const repo = await box.repo("app", { files: 100, init: true });
  const parent = await repo.newThread("parent");
  parent.write(SHARED, "work\n");
  await repo.newThread("child", "--follows", "parent");
  const count = LARGE ? 10_000 : 1000;
  await repo.kk("daemon", "stop");
  const loop = `for n in $(seq ${count}); do jj --ignore-working-copy --quiet describe -m $n; done`;
  await once(spawn("sh", ["-ec", loop], { cwd: parent.path, env: box.env, stdio: "ignore" }), "exit");

  const walk = timedCommand(
    repo,
    "jj",
    "--ignore-working-copy",
    "op",
    "log",
    "--no-graph",
    "-T",
    "id.short()",
  );
  const caughtUp = timedCommand(repo, KK, "sync", "child");
  expect(await repo.kk("log")).toContain(`${count}`);
  await repo.kk("daemon", "stop");
  const fresh = timedCommand(repo, KK, "sync", "child");
  const baseline = { what: "`jj op log`", value: walk };
  report({ what: `Catching up on ${count} missed operations`, value: caughtUp - fresh, baseline });
  report({
    what: "First `kk sync`, which starts the daemon",
    value: fresh,
    baseline: { what: "Node's start", value: nodeStart(repo) },
  });
});
