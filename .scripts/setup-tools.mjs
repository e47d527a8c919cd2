import fs from "node:fs";
import path from "node:path";
import { must, output, say, stop } from "./shell.mjs";

const BIN = ".tools/bin";
const ENV = ".tools/env";
const PIXI = ".tools/pixi";

const MINIMUM = JSON.parse(
  fs.readFileSync(new URL("../lib/model/tool-versions.json", import.meta.url), "utf8"),
);
const TOOLS = [
  { name: "jj", conda: `jujutsu=${MINIMUM.jj}` },
  { name: "git" },
  { name: "tmux", versionFlag: "-V" },
  { name: "gh", forTests: true },
  { name: "zsh", forTests: true },
  { name: "fish", forTests: true },
  { name: "nu", conda: "nushell", brew: "nushell", forTests: true },
];

const condaSpec = ({ name, conda }) => conda ?? (MINIMUM[name] ? `${name}>=${MINIMUM[name]}` : name);

/** Each installs these tools, and gives the folder that they are then in. */
const condaLike = (program) => (tools) => {
  const verb = fs.existsSync(`${ENV}/conda-meta`) ? "install" : "create";
  const channel = ["--override-channels", "-c", "conda-forge"];
  must(program, [verb, "-y", "-q", "-p", path.resolve(ENV), ...channel, ...tools.map(condaSpec)]);
  return `${ENV}/bin`;
};
const MANAGERS = {
  micromamba: condaLike,
  mamba: condaLike,
  conda: condaLike,
  pixi: (program) => (tools) => {
    if (!fs.existsSync(`${PIXI}/pixi.toml`)) must(program, ["init", "--channel", "conda-forge", PIXI]);
    must(program, ["add", "--manifest-path", `${PIXI}/pixi.toml`, ...tools.map(condaSpec)]);
    return `${PIXI}/.pixi/envs/default/bin`;
  },
  brew: (program) => (tools) => {
    must(program, ["install", ...tools.map((tool) => tool.brew ?? tool.name)]);
    return `${output(program, ["--prefix"])}/bin`;
  },
};

/** Where a shell that has the manager as a function keeps the program. */
const MANAGER_VARIABLES = { micromamba: "MAMBA_EXE", conda: "CONDA_EXE" };

function findInstaller() {
  for (const [name, installer] of Object.entries(MANAGERS)) {
    const program = [name, process.env[MANAGER_VARIABLES[name]]].find(
      (it) => it && output(it, ["--version"]),
    );
    if (program) return { name, install: installer(program) };
  }
}

function works({ name, versionFlag = "--version" }, program) {
  const version = output(program, [versionFlag])?.match(/\d+\.\d+/)?.[0];
  return version !== undefined && version.localeCompare(MINIMUM[name] ?? "0", "en", { numeric: true }) >= 0;
}

function link(name, target) {
  fs.mkdirSync(BIN, { recursive: true });
  fs.rmSync(`${BIN}/${name}`, { force: true });
  fs.symlinkSync(path.relative(BIN, target), `${BIN}/${name}`);
}

/** Afterwards, a PATH that starts with .tools/bin has kk and every tool, each new enough. */
export function provideTools({ forTests }) {
  const missing = TOOLS.filter((tool) => forTests || !tool.forTests).filter(
    (tool) => !works(tool, `${BIN}/${tool.name}`) && !works(tool, tool.name),
  );
  if (missing.length > 0) {
    const list = missing
      .map(({ name }) => (MINIMUM[name] ? `${name} ${MINIMUM[name]} or later` : name))
      .join(", ");
    const installer = findInstaller();
    if (!installer) {
      stop(
        `missing: ${list}.\nInstall them and run this again. Or install one of micromamba, conda, pixi or Homebrew, ` +
          "and set-up will fetch them.",
      );
    }
    say(`installing ${list}, with ${installer.name}`);
    const folder = installer.install(missing);
    for (const tool of missing) {
      link(tool.name, `${folder}/${tool.name}`);
      if (!works(tool, `${BIN}/${tool.name}`))
        stop(`${installer.name} gave no ${tool.name} that is new enough`);
    }
  }
  if (!fs.existsSync(`${BIN}/kk`)) link("kk", "dist/kk.cjs");
}
