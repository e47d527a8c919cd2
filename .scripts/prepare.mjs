// npm runs this after an install in a checkout, before a pack, and for an install from a git URL.
// In the last case, with --global, it has not installed the build tools.
import fs from "node:fs";
import { must } from "./shell.mjs";

if (!fs.existsSync("node_modules/esbuild")) {
  // The outer install's --allow-scripts is inherited, and npm refuses it for a project.
  delete process.env.npm_config_allow_scripts;
  const here = ["--global=false", "--location=project", "--prefix", process.cwd()];
  must("npm", ["ci", ...here, "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
}
await import("./build.mjs");
