// Brings a fresh clone to where kk runs (with --tests: to where the tests run). Each step looks
// first, so a second run has nothing to do.
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { provideTools } from "./setup-tools.mjs";
import { must, output, say, stop } from "./shell.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const forTests = process.argv.includes("--tests");
const readJson = (file) => (fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : undefined);

function isInstalled(folder) {
  const { packages } = readJson(`${folder}/package-lock.json`);
  const installed = readJson(`${folder}/node_modules/.package-lock.json`)?.packages ?? {};
  return Object.entries(packages).every(
    ([path, { version, optional }]) => path === "" || optional || installed[path]?.version === version,
  );
}

function provideAddOn(name, use = "") {
  const loads = () =>
    output(process.execPath, ["-e", `const addOn = require("${name}"); ${use}`]) !== undefined;
  if (loads()) return;
  say(`setting up ${name} for this Node; if it has to be compiled, that can take two minutes`);
  must(
    "npm",
    ["rebuild", name],
    "compiling it needs Python, make and a C++ compiler: install them, and run this again",
  );
}

function installPackages() {
  if (!isInstalled(".")) {
    say("installing npm packages");
    // Without their scripts, so that `npm start` does not compile what only the tests need.
    must("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
  }
  provideAddOn("better-sqlite3", 'new addOn(":memory:")');
  if (forTests) provideAddOn("node-pty");
}

function installHarnesses() {
  const folder = ".tools/harnesses";
  fs.mkdirSync(folder, { recursive: true });
  for (const file of ["package.json", "package-lock.json"]) {
    fs.copyFileSync(`spec/harnesses/${file}`, `${folder}/${file}`);
  }
  if (isInstalled(folder)) return;
  say(`installing Claude Code and Codex into ${folder}, for the tests alone`);
  must("npm", ["ci", "--prefix", folder, "--no-audit", "--no-fund"]);
}

if (Number.parseInt(process.versions.node, 10) < 20)
  stop(`kiki needs Node 20 or later; this is ${process.version}`);
// Tools come first: if they cannot be had, the user hears so before the long step.
provideTools({ forTests });
installPackages();
if (forTests) installHarnesses();
await import("./build.mjs");
