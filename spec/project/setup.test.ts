import fs from "node:fs";
import { expect, test } from "vitest";
import { findTool, PROJECT, sandbox } from "../support/sandbox.ts";

const MANAGERS = ["micromamba", "mamba", "conda", "pixi", "brew"];

/** A checkout on a machine with no jj, an old git and no package manager. */
function bareMachine() {
  const box = sandbox();
  const checkout = box.at("kiki");
  for (const path of [".scripts", "lib/model/tool-versions.json"])
    fs.cpSync(`${PROJECT}/${path}`, checkout.file(path), { recursive: true });
  box.program("git", "echo git version 2.39.5");
  const PATH = box.pathWithout("jj", ...MANAGERS);
  const script = 'import("./.scripts/setup-tools.mjs").then((it) => it.provideTools({ forTests: false }))';
  return { box, checkout, PATH, provide: () => checkout.run("node", "-e", script, { env: { PATH } }) };
}

test("with no package manager, set-up says exactly what to install", async () => {
  const { checkout, PATH } = bareMachine();
  const { code, stderr } = await checkout.run("node", ".scripts/setup.mjs", { env: { PATH } });
  expect(code).toBe(1);
  expect(stderr).toContain("missing: jj 0.40 or later, git 2.41 or later.");
  expect(checkout.exists("node_modules")).toBe(false);
});

test.each([
  ["micromamba", ".tools/env", /^create .* -c conda-forge jujutsu=0\.40 git>=2\.41$/m],
  ["conda", ".tools/env", /^create .* -c conda-forge jujutsu=0\.40 git>=2\.41$/m],
  ["pixi", ".tools/pixi/.pixi/envs/default", /^init .*\nadd .* jujutsu=0\.40 git>=2\.41$/m],
  ["brew", "cellar", /^install jj git$/m],
])(
  "set-up asks a stand-in for %s for the missing tools only, and only once",
  async (name, prefix, request) => {
    const { box, checkout, PATH, provide } = bareMachine();
    const manager = `case $1 in
    --version) echo 1.0 ;;
    --prefix) echo "$PWD/${prefix}" ;;
    *) echo "$@" >> calls; mkdir -p ${prefix}/bin; ln -sf ${findTool("jj")} ${findTool("git")} ${prefix}/bin ;;
  esac`;
    fs.symlinkSync(box.program("manager", manager), `${PATH}/${name}`);

    expect(await provide()).toMatchObject({ code: 0 });
    const calls = checkout.read("calls");
    expect(calls).toMatch(request);
    expect(await checkout.must(checkout.file(".tools/bin/jj"), "--version")).toMatch(/^jj /);
    expect(await provide()).toEqual({ code: 0, stdout: "", stderr: "" });
    expect(checkout.read("calls")).toBe(calls);
  },
);
