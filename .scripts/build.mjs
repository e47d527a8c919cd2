import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { commandEntries, leanClipanion, leanMsgpackr, staticTerminalKit } from "./build-plugins.mjs";
import { licenses } from "./licenses.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const SOURCE_FOLDERS = ["lib", "wire", "actors", "cli", "tui", "hooks"];
const BUILD_INPUTS = ["package.json", "tsconfig.json", ".scripts/build.mjs", ".scripts/build-plugins.mjs"];
const ACTORS = [
  "gateway",
  "store",
  "watcher",
  "cascade",
  "projection",
  "coordinator",
  "controller",
  "forge",
  "delivery",
  "jobs",
  "spawner",
];
const STAMP = "dist/build-id";

const manifest = JSON.parse(fs.readFileSync("package.json", "utf8"));
const sources = SOURCE_FOLDERS.filter((folder) => fs.existsSync(folder))
  .flatMap((folder) => fs.readdirSync(folder, { recursive: true }).map((file) => `${folder}/${file}`))
  .filter((file) => fs.statSync(file).isFile())
  .sort();

function buildId() {
  const hash = createHash("sha256");
  for (const file of [...BUILD_INPUTS, ...sources]) hash.update(`${file}\0`).update(fs.readFileSync(file));
  return `${manifest.version}+${hash.digest("hex").slice(0, 12)}`;
}

function entryPoints(commands) {
  const wanted = [
    ["kk", "cli/launcher.ts"],
    ["kkd", "actors/kkd.ts"],
    ["warm-start", "actors/bus/warm-start.ts"],
    ["hook", "hooks/hook.ts"],
    ...ACTORS.flatMap((name) => [
      [`actor-${name}`, `actors/${name}.ts`],
      [`actor-${name}`, `actors/${name}/index.ts`],
    ]),
  ];
  return Object.fromEntries([
    ...wanted.filter(([, file]) => sources.includes(file)),
    ...[...commands, "all"].map((name) => [`cli-${name}`, `command:${name}`]),
  ]);
}

/** A running daemon may load a file at any moment, so each one appears whole. */
function place(name, contents, mode) {
  const draft = `dist/.${name}.${process.pid}`;
  fs.writeFileSync(draft, contents, { mode });
  fs.renameSync(draft, `dist/${name}`);
}

async function bundle(id) {
  const esbuild = await import("esbuild");
  const commands = sources.flatMap((file) => file.match(/^cli\/commands\/([a-z-]+)\.ts$/)?.[1] ?? []);
  const { outputFiles, metafile } = await esbuild.build({
    entryPoints: entryPoints(commands),
    outdir: "dist",
    outExtension: { ".js": ".cjs" },
    write: false,
    metafile: true,
    bundle: true,
    platform: "node",
    format: "cjs",
    target: "node20",
    // The launcher compiles bundles through node:vm, where import() has no loader.
    supported: { "dynamic-import": false },
    external: Object.keys(manifest.dependencies),
    preserveSymlinks: true,
    legalComments: "none",
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    define: { KIKI_BUILD: JSON.stringify(id), KIKI_COMMANDS: JSON.stringify(commands) },
    plugins: [commandEntries(commands), leanClipanion, leanMsgpackr, staticTerminalKit],
    logLevel: "warning",
  });
  return [
    ...outputFiles.map((file) => ({ name: path.basename(file.path), contents: file.contents })),
    { name: "licenses.txt", contents: licenses(Object.keys(metafile.inputs)) },
  ];
}

const id = buildId();
if (!fs.existsSync(STAMP) || fs.readFileSync(STAMP, "utf8") !== id) {
  // esbuild has already printed its errors.
  const bundles = await bundle(id).catch((error) => (error.errors ? process.exit(1) : Promise.reject(error)));
  const scripts = sources
    .filter((file) => /^hooks\/[^/]+$/.test(file) && !file.endsWith(".ts"))
    .map((file) => ({ name: path.basename(file), contents: fs.readFileSync(file) }));
  const outputs = [...bundles, ...scripts];

  fs.mkdirSync("dist", { recursive: true });
  for (const { name, contents } of outputs) {
    place(name, contents, name.startsWith("kk-") || name === "kk.cjs" ? 0o755 : 0o644);
  }
  for (const name of fs.readdirSync("dist")) {
    const kept = name.startsWith(".") || outputs.some((output) => output.name === name);
    if (!kept) fs.rmSync(`dist/${name}`, { recursive: true, force: true });
  }
  place(path.basename(STAMP), id, 0o644);
}
