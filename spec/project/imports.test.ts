import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";

const SOURCE_FOLDERS = ["lib", "wire", "actors", "cli", "tui", "hooks"];
const IMPORT =
  /^(?:import|export)\s+(type\s)?[^;]*?\bfrom\s+"([^"]+)"|\b(?<!typeof )(?:import|require)\(?\s*"([^"]+)"/gm;

const sources = SOURCE_FOLDERS.flatMap((folder) =>
  fs.readdirSync(folder, { recursive: true }).map((file) => `${folder}/${file}`),
).filter((file) => file.endsWith(".ts"));

/** What a file loads when it runs: paths from the project's root, and package names. Types cost nothing. */
function importsOf(file: string): string[] {
  if (!sources.includes(file)) return [];
  return [...fs.readFileSync(file, "utf8").matchAll(IMPORT)].flatMap(([, typeOnly, from, call]) => {
    const name = from ?? call;
    return typeOnly ? [] : name.startsWith(".") ? path.join(path.dirname(file), name) : name;
  });
}

/** Each chain of imports that leads from a file matching `from` to something forbidden. */
function breaches(from: RegExp, isForbidden: (name: string, start: string) => boolean): string[] {
  const starts = sources.filter((file) => from.test(file));
  expect(starts).not.toEqual([]);
  const found = new Map<string, string>();
  for (const start of starts) {
    const chains = new Map([[start, start]]);
    for (const [file, chain] of chains) {
      for (const name of importsOf(file)) {
        if (isForbidden(name, start)) found.set(`${file} ${name}`, `${chain} → ${name}`);
        else if (!chains.has(name)) chains.set(name, `${chain} → ${name}`);
      }
    }
  }
  return [...found.values()];
}

test("the checker sees static, dynamic and indirect imports, and passes over types", () => {
  expect(breaches(/^cli\/commands\/default\.ts$/, (name) => name === "terminal-kit")).toHaveLength(1);
  expect(importsOf("wire/client.ts")).toContain("wire/framing.ts");
  expect(importsOf("wire/client.ts")).not.toContain("wire/methods/index.ts");
});

test("lib/model and lib/view do no I/O", () => {
  const pure =
    /^(lib\/(model|view|ports)\/|node:(path|crypto|util)$|(valibot|yaml|picomatch|get-east-asian-width)(\/|$))/;
  expect(breaches(/^lib\/(model|view)\//, (name) => !pure.test(name))).toEqual([]);
});

test("clients import neither the daemon's parts nor adapters that write", () => {
  const daemon = /^(actors\/|lib\/(services|sagas|store|jobs)\/|lib\/config\/save|better-sqlite3|piscina)/;
  const forClients =
    /^lib\/adapters\/(run|tools|code-cache|checkout|editor|text-file|jj\/runner|workspace\/trash-entries|processes\/\w+)\.ts$/;
  const isForbidden = (name: string) =>
    daemon.test(name) || (name.startsWith("lib/adapters/") && !forClients.test(name));
  expect(breaches(/^(cli|tui)\//, isForbidden)).toEqual([]);
});

test("actors share the bus, and never import each other", () => {
  const actorOf = (file: string) => /^actors\/([\w-]+)/.exec(file)?.[1];
  const isOther = (name: string, start: string) =>
    ![undefined, "bus", actorOf(start)].includes(actorOf(name));
  expect(breaches(/^actors\//, isOther)).toEqual([]);
});

test("lib and wire know nothing of the programs built on them", () => {
  expect(breaches(/^(lib|wire)\//, (name) => /^(actors|cli|tui|hooks|spec)\//.test(name))).toEqual([]);
});

test("only the store opens SQLite, and the daemon's main thread its lock", () => {
  expect(breaches(/^actors\/(?!store|kkd|bus)/, (name) => name === "better-sqlite3")).toEqual([]);
});

test("a controller, of which a hundred may run, loads no heavy library", () => {
  expect(
    breaches(/^actors\/controller/, (name) => /^(yaml|valibot|terminal-kit|clipanion)$/.test(name)),
  ).toEqual([]);
});

test("the top-level folders are the agreed ones", () => {
  const tracked = execFileSync("git", ["ls-files"], { encoding: "utf8" });
  const folders = new Set(tracked.match(/^[^/\n]+(?=\/)/gm));
  expect([...folders].sort()).toEqual([...SOURCE_FOLDERS, "spec", "docs", ".scripts", ".ci"].sort());
});
