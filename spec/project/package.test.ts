// `npm run test:install` does the slow part: real installs, which compile SQLite.
import fs from "node:fs";
import { builtinModules } from "node:module";
import { expect, test } from "vitest";
import { PROJECT, sandbox } from "../support/sandbox.ts";

const manifest = JSON.parse(fs.readFileSync("package.json", "utf8"));

test("the packed files, with only the declared dependencies, run the demo from a path with a space", async () => {
  const box = sandbox();
  const env = { PATH: process.env.PATH };
  await box.must("npm", "pack", "--ignore-scripts", "--offline", "--pack-destination", box.home, {
    cwd: PROJECT,
    env,
  });
  await box.sh("mkdir 'my prefix'; tar -xzf kiki-*.tgz -C 'my prefix' --strip-components=1");
  const installed = box.at("my prefix");

  const files = (await installed.sh("find . -type f")).split("\n");
  const expected = /^\.\/(package\.json|README\.md|dist\/([\w-]+\.cjs|kk-[a-z]+|licenses\.txt))$/;
  expect(files.filter((file) => !expected.test(file))).toEqual([]);
  expect(installed.read("dist/licenses.txt")).toMatch(/^clipanion \d.*MIT/m);

  const bundles = files.filter((file) => file.endsWith(".cjs")).map((file) => installed.read(file));
  expect(bundles.filter((text) => text.includes(PROJECT))).toEqual([]);
  const required = bundles.flatMap((text) =>
    [...text.matchAll(/\brequire\("(?!node:|\.\/)([^"]+)"\)/g)].map(([, name]) => name),
  );
  const packages = [...new Set(required)].filter((name) => !builtinModules.includes(name));
  expect(packages.sort()).toEqual(Object.keys(manifest.dependencies));

  fs.mkdirSync(installed.file("node_modules"));
  const link = (name: string) =>
    fs.symlinkSync(`${PROJECT}/node_modules/${name}`, installed.file(`node_modules/${name}`));

  // As npm leaves it when install scripts are not allowed.
  link("bindings");
  const unbuilt = installed.at("node_modules/better-sqlite3");
  for (const part of ["lib", "package.json"])
    fs.cpSync(`${PROJECT}/node_modules/better-sqlite3/${part}`, unbuilt.file(part), { recursive: true });
  expect((await box.run(installed.file(manifest.bin.kk), "ls")).stderr).toContain("--allow-scripts");
  unbuilt.write("build/Release/better_sqlite3.node", "for another Node");
  expect((await box.run(installed.file(manifest.bin.kk), "ls")).stderr).toContain("--allow-scripts");
  unbuilt.remove(".");

  packages.forEach(link);
  expect(await box.must(installed.file(manifest.bin.kk), "demo")).toContain("both on disk");
});

test("the lock files name no registry", () => {
  for (const lock of ["package-lock.json", "spec/harnesses/package-lock.json"]) {
    expect(fs.readFileSync(lock, "utf8")).not.toMatch(/"resolved": "(?!https:\/\/registry\.npmjs\.org\/)/);
  }
});
