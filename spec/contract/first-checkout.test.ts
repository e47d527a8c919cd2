import fs from "node:fs";
import { expect, test } from "vitest";
import { repoJj } from "../../lib/adapters/jj/repo-files.ts";
import { registerWorkspace } from "../../lib/adapters/jj/workspaces.ts";
import { run } from "../../lib/adapters/run.ts";
import { sandbox } from "../support/sandbox.ts";

const LISTING = `find . -path ./.jj -prune -o -type l -print -exec readlink {} ';' -o -type f -exec cksum {} ';' -perm -100 -print | sort`;

/** Checks out what `script` leaves in the main checkout twice: kiki's way, and with `jj workspace add`. */
async function bothWays(script: string) {
  const box = sandbox();
  const repo = await box.repo("app", { files: { "a.txt": "a\n" } });
  await repo.sh(`${script}; jj workspace add ../theirs -r @`);
  const commands: string[] = [];
  const inBox = (program, args, options) => {
    commands.push(args.join(" "));
    return run(program, args, { ...options, env: options.env ?? box.env });
  };
  const [ours, theirs] = [box.at("code/ours"), box.at("code/theirs")];
  const desk = repoJj({ run: inBox, home: box.kikiHome }, { id: "r", root: repo.path }, "test");
  await (await registerWorkspace(desk, "ours", ours.path, "default@")).writeFiles();
  expect(await ours.sh(LISTING)).toBe(await theirs.sh(LISTING));
  return { ours, byJj: commands.some((command) => command.endsWith("workspace update-stale")) };
}

test("git writes a new workspace's files as jj would, whatever the attributes and settings say", async () => {
  const { ours, byJj } = await bothWays(`
    mkdir -p 'dëep dir/er'; printf 'one\\r\\ntwo\\n$Id$\\n' > 'dëep dir/er/mixed.txt'; : > empty
    echo true > run.sh; chmod +x run.sh; ln -s a.txt link; printf '\\0\\377' > "$(printf 'new\\nline')"
    echo '* text eol=crlf ident filter=loud working-tree-encoding=UTF-16LE' > .gitattributes
    git config filter.loud.smudge 'tr a-z A-Z'; git config core.symlinks false`);
  expect([byJj, await ours.jj("diff", "--summary")]).toEqual([false, ""]);
  expect(fs.readdirSync(ours.file(".jj/working_copy")).sort()).toEqual(["checkout", "tree_state", "type"]);
  await ours.sh("echo b > a.txt; rm empty; chmod -x run.sh");
  expect(await ours.jj("diff", "--summary")).toBe("M a.txt\nD empty\nM run.sh");
});

test("jj is told each file's size and time, so that its first snapshot reads none", async () => {
  const { ours } = await bothWays("true");
  const { size, mtimeNs } = fs.statSync(ours.file("a.txt"), { bigint: true });
  expect(await ours.jj("--ignore-working-copy", "debug", "local-working-copy")).toMatch(
    new RegExp(`Normal.* ${size} +${mtimeNs / 1_000_000n} .*"a.txt"`),
  );
});

test.each([
  [
    "a conflict",
    "jj config set --user ui.conflict-marker-style git; echo 1 > a.txt; jj describe -m One; jj new main; echo 2 > a.txt; jj new @ 'subject(One)'",
  ],
  ["line endings that jj converts", "jj config set --user working-copy.eol-conversion input-output"],
  [
    "a submodule",
    "git update-index --add --cacheinfo 160000,$(git rev-parse main),sub; git commit -qm Sub; jj status",
  ],
])("a head with %s is left to jj", async (_, script) => {
  const { ours, byJj } = await bothWays(script);
  expect([byJj, await ours.jj("diff", "--summary")]).toEqual([true, ""]);
});
