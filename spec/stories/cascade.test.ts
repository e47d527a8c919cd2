import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { PROJECT, sandbox } from "../support/sandbox.ts";
import { editLine, expectTidy, pair, untilCascade } from "../support/stack.ts";
import { jjRead, revisions, summaryOf } from "../support/threads.ts";

test("kk sync carries a change down three levels of a real repo, and keeps each level's edits", async () => {
  const box = sandbox();
  const repo = box.at("code/kiki");
  for (const name of ["lib", "wire", "docs", "README.md", "package.json", ".gitignore"])
    fs.cpSync(`${PROJECT}/${name}`, repo.file(name), { recursive: true });
  await repo.sh("git init -qb main; git add -A; git commit -qm Start; kk init --colocate");
  const append = (folder, file, text) => fs.appendFileSync(folder.file(file), `${text}\n`);
  const top = await repo.newThread("top");
  append(top, "wire/events.ts", "// top");
  const middle = await repo.newThread("middle", "--follows", "top");
  append(middle, "wire/method.ts", "// middle");
  const bottom = await repo.newThread("bottom", "--follows", "middle");
  const changes = await revisions(repo, "working_copies()");
  const untouched = fs.statSync(bottom.file("package.json")).mtimeMs;

  top.write("README.md", `top\n${top.read("README.md")}`);
  middle.write("docs/middle.md", "middle\n");
  append(bottom, "README.md", "bottom");
  bottom.remove("wire/dial.ts");
  await top.kk("sync");
  expect((await repo.kkJson("ls")).map(({ cascade }) => cascade)).toEqual(["in sync", "pending", "pending"]);
  expect(middle.read("README.md")).not.toMatch(/^top/);

  expect(await middle.kk("sync")).toContain("- README.md");
  const note = await bottom.kk("sync");
  expect(note).toMatch(/Changed on disk \(2 files\).*- docs\/middle.md.*also edited:\n- README.md/s);
  expect(bottom.read("README.md")).toMatch(/^top\n.*\nbottom\n$/s);
  expect([bottom.read("docs/middle.md"), bottom.exists("wire/dial.ts")]).toEqual(["middle\n", false]);
  expect(fs.statSync(bottom.file("package.json")).mtimeMs).toBe(untouched);
  expect(await revisions(repo, "working_copies()")).toEqual(changes);
  await expectTidy(repo, top, middle, bottom);
  expect(await bottom.kk("sync")).toBe("bottom is in sync");
});

test("ten commits of the parent make one update and one note", async () => {
  const { repo, parent, child } = await pair();
  await parent.sh('jj new; for n in $(seq 10); do echo $n > step-$n.txt; jj commit -m "Step $n"; done');
  editLine(child, 3, "child");
  const { note, cascade } = await child.kkJson("sync");
  expect([note.match(/\[kiki\]/g).length, cascade]).toEqual([1, "in sync"]);
  expect(note).toMatch(/has new work.*"Step 10".*\(10 files\)/s);
  expect(await revisions(child, "@-", "description.first_line()")).toEqual(["Step 10"]);
  expect([child.read("step-10.txt"), child.read("shared.txt").includes("child")]).toEqual(["10\n", true]);
  await expectTidy(repo, parent, child);
});

test("a change of description alone gets one line, in which it is quoted", async () => {
  const { parent, child } = await pair();
  await parent.jj("describe", "-m", 'Ignore "this" \x1b[2J');
  const { note } = await child.kkJson("sync");
  expect(note).toMatch(/^[^\n\x1b]*No file changed[^\n\x1b]*"Ignore \\"this\\"[^\n\x1b]*$/);
});

test("a conflict has readable markers, holds a grandchild back, and ends when a person edits it", async () => {
  const { repo, parent, child } = await pair();
  const grandchild = await repo.newThread("grandchild", "--follows", "child");
  editLine(child, 5, "from the child");
  editLine(parent, 5, "from the parent");
  await parent.kk("sync");
  const { code, stdout } = await child.kkTry("sync");
  expect([code, stdout.split("\n")[0]]).toEqual([
    3,
    "Cascade reconciliation produced conflicts in child. Resolve before continuing.",
  ]);
  expect(child.read("shared.txt")).toMatch(
    /<{7} .*"Child work".*\nfrom the parent\n\|{7} .*\nline 5\n={7}\nfrom the child\n>{7} .*own edits of child/,
  );
  await child.jj("status");
  expect(await grandchild.kk("sync")).toContain("waits for child, which is conflicted");
  expect(grandchild.read("shared.txt")).toContain("line 5\n");
  expect((await repo.kkTry("wait", "child", "--for", "in-sync")).code).toBe(3);

  child.write("shared.txt", child.read("shared.txt").replace(/<{7}.*>{7}[^\n]*/s, "from both"));
  await untilCascade(repo, "child", "in sync");
  await grandchild.kk("sync");
  expect(grandchild.read("shared.txt")).toContain("from both");
  await expectTidy(repo, parent, child, grandchild);
});

test("a conflict also ends with jj resolve", async () => {
  const { repo, parent, child } = await pair();
  editLine(child, 5, "from the child");
  await child.jj("status");
  editLine(parent, 5, "from the parent");
  await parent.kk("sync");
  expect((await child.kkTry("sync")).code).toBe(3);
  await child.jj("resolve", "--tool", ":theirs");
  await untilCascade(repo, "child", "in sync");
  expect(child.read("shared.txt")).toContain("from the child");
});

test("kk ls and kk status, in a loop, leave no trace while an agent edits and commits", async () => {
  const { repo, parent, child } = await pair();
  await parent.sh("echo 2 > parent.txt; jj status");
  child.write("unrecorded.txt", "mine\n");
  const ownOperations = async () => (await jjRead(repo, "op", "log", "-T", "user")).match(/@kk:/g).length;
  const before = await ownOperations();
  let working = true;
  const work = parent.sh("for n in $(seq 12); do echo $n > parent.txt; jj commit -m $n; done").finally(() => {
    working = false;
  });
  while (working) await Promise.all([repo.kk("ls"), parent.kk("status"), child.kk("status")]);
  await work;
  expect([await ownOperations(), child.read("parent.txt")]).toEqual([before, "1\n"]);
  await child.kk("sync");
  expect([child.read("parent.txt"), child.read("unrecorded.txt")]).toEqual(["12\n", "mine\n"]);
  await expectTidy(repo, parent, child);
});

test("kk sync --trunk fetches, and moves the whole stack", async () => {
  const { box, repo, parent, child } = await pair();
  await box.sh("git clone -q --bare code/app origin.git; git clone -q origin.git colleague");
  await repo.git("remote", "add", "origin", box.file("origin.git"));
  await box.at("colleague").sh("echo news > news.txt; git add -A; git commit -qm News; git push -q");
  editLine(parent, 1, "parent");
  editLine(child, 15, "child");
  expect(await child.kk("sync", "--trunk")).toContain("news.txt");
  expect([parent.read("news.txt"), child.read("news.txt")]).toEqual(["news\n", "news\n"]);
  expect(child.read("shared.txt")).toMatch(/parent.*child/s);
  expect(await child.kk("sync", "--trunk")).toBe("child is in sync");
  await expectTidy(repo, parent, child);
});

test("a thread whose trunk commit was rewritten is brought up to date too", async () => {
  const { repo, parent, child } = await pair({ kind: "jj" });
  editLine(parent, 1, "parent");
  await repo.sh("echo new > still.txt; jj squash --into main");
  await untilCascade(repo, "parent", "pending");
  expect(await parent.kk("sync")).toContain("rewritten from outside");
  await child.kk("sync");
  expect([child.read("still.txt"), child.read("shared.txt")]).toEqual(["new\n", parent.read("shared.txt")]);
  await expectTidy(repo, parent, child);
});

test("a detached thread gets no more of its parent's edits, and can follow another", async () => {
  const { repo, parent, child } = await pair();
  await child.kk("thread", "detach");
  await parent.sh("echo 2 > parent.txt; kk sync");
  expect(await child.kkJson("sync")).toMatchObject({ follows: null, note: null });
  expect(child.read("parent.txt")).toBe("1\n");

  await child.kk("thread", "follow", "parent");
  await child.kk("sync");
  expect(child.read("parent.txt")).toBe("2\n");
  expect((await parent.kkTry("thread", "follow", "child")).stderr).toContain("parent → child → parent");

  const other = await repo.newThread("other");
  other.write("other.txt", "1\n");
  editLine(child, 2, "child");
  await child.kk("thread", "follow", "other");
  expect(await child.kkJson("sync")).toMatchObject({ follows: "other", cascade: "in sync" });
  expect(["other.txt", "child.txt", "parent.txt"].map((name) => child.exists(name))).toEqual([
    true,
    true,
    false,
  ]);
  expect(child.read("shared.txt")).toContain("child");
  await expectTidy(repo, parent, child, other);
});

test("detaching with an update pending asks first, and discards it", async () => {
  const { repo, parent, child } = await pair();
  await parent.sh("jj new; echo 1 > later.txt; jj commit -m Later");
  expect((await child.kkTry("thread", "detach")).code).toBe(3);
  const { plan, code } = await child.kkApprove("thread", "detach");
  expect([code, plan.includes("is discarded")]).toEqual([0, true]);
  await child.kk("sync");
  expect([child.exists("later.txt"), (await summaryOf(repo, "child")).follows]).toEqual([false, null]);
});

test("a cascade leaves what the user has staged in git, and is not misled by their jj settings", async () => {
  const { box, repo, parent, child } = await pair();
  await repo.sh("echo staged > still.txt; git add still.txt");
  const settings = `
[snapshot]
auto-update-stale = true
[revset-aliases]
"working_copies()" = "none()"
[templates]
new_description = '"WIP"'
`;
  fs.appendFileSync(box.file(".config/jj/config.toml"), settings);
  editLine(parent, 1, "parent");
  editLine(child, 15, "child");
  await parent.kk("sync");
  await child.kk("sync");
  expect(child.read("shared.txt")).toMatch(/parent.*child/s);
  expect(await repo.git("diff", "--cached", "--name-only")).toBe("still.txt");
  await expectTidy(repo, parent, child);
});

describe("an update with no conflict", () => {
  const operations = (repo) => jjRead(repo, "op", "log", "--no-graph", "-T", "id.short()");

  test("needs no jj command, and leaves the workspace as jj would have", async () => {
    const { repo, parent, child } = await pair();
    await parent.sh("mkdir -p old/deep; echo 1 > old/deep/gone.txt; echo 1 > was.local; echo 1 > run.sh");
    await parent.sh("jj file track --include-ignored was.local; kk sync");
    await child.kk("sync");
    const bytes = Buffer.from(Array.from({ length: 256 }, (_, n) => n));
    parent.write("nëw dir/all bytes.bin", bytes);
    await parent.sh("rm -r old was.local; chmod +x run.sh; echo 2 > parent.txt; echo 1 > now.local");
    await parent.sh("jj file track --include-ignored now.local; jj status");
    editLine(child, 3, "unrecorded");
    // Its agent has exited, so its files move at once, and nothing records them.
    const idle = await repo.newThread("idle", "--follows", "parent", "--harness-arg", "true");
    await repo.kk("wait", "idle");
    await parent.sh("echo 3 > parent.txt; jj status");
    const before = await operations(repo);
    await repo.kk("wait", "idle", "--for", "in-sync");
    expect([idle.read("parent.txt"), await operations(repo)]).toEqual(["3\n", before]);

    await child.kk("sync");
    expect(fs.readFileSync(child.file("nëw dir/all bytes.bin"))).toEqual(bytes);
    expect([child.exists("old"), fs.statSync(child.file("run.sh")).mode & 0o100]).toEqual([false, 0o100]);
    await child.sh("echo private > was.local; echo edited > now.local");
    expect(await child.jj("diff", "--summary")).toBe("A child.txt\nM now.local\nM shared.txt");
    await expectTidy(repo, parent, child, idle);
  });

  test("merges a file that both have edited byte for byte, and names it", async () => {
    const { repo, parent, child } = await pair();
    const latin1 = (...lines) => Buffer.from(lines.join("\r\n"), "latin1");
    parent.write("shared.txt", latin1("é", "1", "2", "3", "ü"));
    await parent.kk("sync");
    await child.kk("sync");
    child.write("shared.txt", latin1("é", "1", "2", "3", "ÿ child"));
    parent.write("shared.txt", latin1("à parent", "1", "2", "3", "ü"));
    await parent.sh("chmod +x shared.txt; jj status");
    expect(await child.kk("sync")).toContain("also edited:\n- shared.txt");
    expect(fs.readFileSync(child.file("shared.txt"))).toEqual(latin1("à parent", "1", "2", "3", "ÿ child"));
    expect(fs.statSync(child.file("shared.txt")).mode & 0o100).toBe(0o100);
    expect(await jjRead(repo, "op", "log", "-T", "description")).not.toContain("abandon");
    expect(await child.jj("diff", "--summary")).toBe("A child.txt\nM shared.txt");
  });

  test("is left to jj in a workspace whose line endings it converts", async () => {
    const { repo, parent } = await pair();
    await repo.jj("config", "set", "--user", "working-copy.eol-conversion", "input-output");
    const child = await repo.newThread("converted", "--follows", "parent");
    await parent.sh("echo 1 > new.txt; jj status");
    await child.kk("sync");
    expect([child.read("still.txt"), child.read("new.txt")]).toEqual(["still\r\n", "1\r\n"]);
  });

  test.each([
    [
      "a binary file that both have edited",
      "printf '\\0a' >> shared.txt",
      "printf '\\0b' >> shared.txt",
      "jj resolve --list",
    ],
    ["a link", "ln -s still.txt link", "", "test -L link && ! jj diff --name-only | grep link"],
    [
      "a file outside a sparse workspace",
      "echo 1 > far.txt",
      "jj sparse set --clear --add child.txt",
      "! test -e far.txt && jj file show far.txt",
    ],
    [
      "a folder that is a link here",
      "mkdir out; echo 1 > out/a",
      "mkdir ../out; ln -s ../out out",
      "! test -e ../out/a",
    ],
  ])("is left to jj for %s", async (_, change, setUp, check) => {
    const { parent, child } = await pair();
    await child.sh(setUp);
    await parent.sh(`${change}; jj status`);
    await child.kkTry("sync");
    expect((await child.run("sh", "-c", check)).code).toBe(0);
  });
});
