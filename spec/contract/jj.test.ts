import { expect, test } from "vitest";
import { readOperations } from "../../lib/adapters/jj/op-log.ts";
import { checkoutOperation, lockedSinceMs, opHeads, repoJj } from "../../lib/adapters/jj/repo-files.ts";
import { jjIn, quoted } from "../../lib/adapters/jj/runner.ts";
import { diffTrees, treePaths } from "../../lib/adapters/jj/trees.ts";
import { readCommits, readConflictedFiles, readView } from "../../lib/adapters/jj/view.ts";
import { run } from "../../lib/adapters/run.ts";
import { turnsBack } from "../../lib/model/cascade/operations.ts";
import { sandbox, until } from "../support/sandbox.ts";
import { jjRead, revisions } from "../support/threads.ts";

async function start() {
  const box = sandbox();
  const repo = await box.repo("app", { files: { "a.txt": "a\n" } });
  await repo.sh("jj describe -m Parent; jj workspace add --name child -r @ ../child");
  const child = box.at("code/child");
  const inBox = (program, args, options) => run(program, args, { ...options, env: box.env });
  const present = () => opHeads(repo.path)[0];
  return { box, repo, child, inBox, present, jj: jjIn(inBox, child.path, "test") };
}

test("jj's files name the present operation, and each workspace's last", async () => {
  const { repo, child, present } = await start();
  const last = await jjRead(repo, "op", "log", "--no-graph", "-n1", "-T", "id");
  expect([opHeads(child.path), checkoutOperation(child.path)]).toEqual([[last], last]);
  await repo.sh("echo b > a.txt; jj status");
  expect([checkoutOperation(repo.path), checkoutOperation(child.path)]).toEqual([present(), last]);
  await jjRead(repo, "--at-op", last, "bookmark", "create", "fork", "-r", "main");
  expect(opHeads(repo.path)).toHaveLength(2);
});

test("a workspace's lock file lasts only while jj works there", async () => {
  const { box, child } = await start();
  await child.sh("echo b > a.txt; jj status");
  expect(lockedSinceMs(child.path)).toBe(0);
  // jj signs the snapshot under the lock, so a signer that waits on a pipe keeps it there.
  await child.must("mkfifo", `${box.root}/pipe`);
  const signer = box.program("slow-gpg", `: > ${box.root}/signing; cat ${box.root}/pipe`);
  child.write("a.txt", "c\n");
  const signing = ["signing.behavior=force", "signing.backend=gpg", `signing.backends.gpg.program=${signer}`];
  const snapshot = child.run("jj", ...signing.map((setting) => `--config=${setting}`), "status");
  await until(() => box.exists(`${box.root}/signing`));
  expect(lockedSinceMs(child.path)).toBeGreaterThan(0);
  box.write(`${box.root}/pipe`, "");
  await snapshot;
});

test("a stale workspace refuses a snapshot, and update-stale on a clean one writes no operation", async () => {
  const { repo, child, jj, present } = await start();
  await repo.sh("echo b > a.txt; jj status");
  await expect(jj.withFiles(["util", "snapshot"])).rejects.toMatchObject({ isStale: true });
  const before = present();
  await jj.withFiles(["workspace", "update-stale"]);
  expect([child.read("a.txt"), present()]).toEqual(["b\n", before]);
});

test("kiki's operations carry its tag, and those that turn back are told by their descriptions", async () => {
  const { repo, jj, present } = await start();
  const early = present();
  await jj.write(["describe", "-m", "Work"]);
  await repo.sh(`jj undo; jj redo; jj op restore ${early}; jj op revert`);
  const operations = readOperations(repo.path, present(), 5);
  expect(operations.map(turnsBack)).toEqual([true, true, true, true, false]);
  expect(operations.map(({ purpose }) => purpose)).toEqual([null, null, null, null, "test"]);
});

test("a rewrite that jj refuses as identical to an undone one is made all the same", async () => {
  const { box, child, jj } = await start();
  box.env.JJ_TIMESTAMP = "2020-01-01T00:00:00Z";
  await child.sh("jj describe -m Same; jj undo");
  expect((await child.run("jj", "describe", "-m", "Same")).stderr).toContain("already exists");
  await jj.write(["describe", "-m", "Same"]);
  expect(await revisions(child, "@", "description.first_line()")).toEqual(["Same"]);
});

test("trees are read alike with and without conflicts, whatever the file names", async () => {
  const { repo, child, jj, present } = await start();
  const odd = 'odd "name"\n-ü.txt';
  const [before] = await revisions(child, "@", "commit_id");
  child.write(odd, "1\n");
  await child.sh("echo child > a.txt; jj status");
  const [clean] = await revisions(child, "@", "commit_id");
  await repo.sh("echo parent > a.txt; jj status");
  const [conflicted] = await revisions(child, "@", "commit_id");
  const changes = [
    { path: "a.txt", kind: "M" },
    { path: odd, kind: "A" },
  ];
  const pairs: [string, string][] = [
    [before, clean],
    [before, before],
    [before, conflicted],
  ];
  expect(await diffTrees(jj, present(), pairs)).toMatchObject([changes, [], changes]);
  for (const commit of [clean, conflicted])
    expect(await treePaths(jj, present(), commit)).toEqual(["a.txt", odd]);
  expect(await readConflictedFiles(jj, present(), conflicted)).toEqual(["a.txt"]);
});

test("any text goes into a revset, and comes out of a view, as it is", async () => {
  const { repo, child, jj, present } = await start();
  const subject = 'a "b" \\ ) | all() \t \x1b[2J \u2028 😀';
  await child.jj("describe", "-m", subject);
  const found = await readCommits(jj, present(), `subject(exact:${quoted(subject)})`);
  const { commits, workspaces, trunk } = await readView(
    jj,
    present(),
    { name: "main", remote: "origin" },
    [],
  );
  expect(found.map(({ commit }) => commits[commit].subject)).toEqual([subject]);
  expect(workspaces.get("child")).toBe(found[0].commit);
  expect(trunk.tip).toBe(await repo.git("rev-parse", "main"));
});

test("the desk changes the repo, and can touch neither git's index nor any workspace's files", async () => {
  const { box, repo, inBox } = await start();
  await repo.sh("echo staged > a.txt; git add a.txt");
  const before = await revisions(repo, "working_copies()", "commit_id");
  const desk = repoJj({ run: inBox, home: box.kikiHome }, { id: "r", root: repo.path }, "test");
  await desk.write(["bookmark", "create", "made", "-r", "main"]);
  await desk.withFiles(["util", "snapshot"]);
  expect(await revisions(repo, "made")).toHaveLength(1);
  expect(await repo.git("diff", "--cached", "--name-only")).toBe("a.txt");
  expect(await revisions(repo, "working_copies()", "commit_id")).toEqual(before);
});

test("the op log's files read as `jj op log` prints them, through a fork", async () => {
  const { repo, child, present } = await start();
  const early = present();
  await child.sh(`echo b > a.txt; jj status; jj --at-op ${early} bookmark create fork -r main; jj status`);
  const printed = (await jjRead(repo, "op", "log", "--no-graph", "-T", 'json(self) ++ "\\n"')).split("\n");
  const expected = printed
    .map((line) => JSON.parse(line))
    .map(({ id, parents, description, is_snapshot, time }) => ({
      ...{ id, parents, description, snapshot: is_snapshot },
      ...{ at: new Date(time.end).toISOString(), purpose: null },
    }));
  expect(expected.some(({ parents }) => parents.length === 2)).toBe(true);
  expect(readOperations(child.path, present(), 100)).toEqual(
    expected.sort((a, b) => b.at.localeCompare(a.at)),
  );
});
