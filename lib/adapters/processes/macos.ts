import { basename } from "node:path";
import type { Writer } from "../../ports/processes.ts";
import type { Run } from "../../ports/run.ts";
import { isUnder, type ProcessRow, type System } from "./system.ts";

const COLUMNS = ["pid", "ppid", "pgid", "tpgid", "stat", "comm"].flatMap((column) => ["-o", `${column}=`]);
const env = { PATH: "/bin:/usr/bin:/usr/sbin", LC_ALL: "en_US.UTF-8" };

function parseRows(output: string): ProcessRow[] {
  return [...output.matchAll(/^ *(\d+) +(\d+) +(\d+) +(-?\d+) +(\S+) +(.*)$/gm)]
    .filter(([, , , , , state]) => !state?.startsWith("Z"))
    .map(([, pid, parent, group, terminalGroup, state = "", command = ""]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      session: null,
      terminalGroup: Number(terminalGroup),
      command: basename(command),
      stopped: state.startsWith("T"),
    }));
}

/** lsof prints one field a line, behind its letter: a process, then each of its files. */
function parseFiles(output: string): (Writer & { access: string })[] {
  const files = [];
  const current = { pid: 0, command: "", access: "" };
  for (const line of output.split("\n")) {
    const value = line.slice(1);
    if (line[0] === "p") current.pid = Number(value);
    else if (line[0] === "c") current.command = value;
    else if (line[0] === "f") current.access = "";
    else if (line[0] === "a") current.access = value;
    else if (line[0] === "n") files.push({ ...current, path: value });
  }
  return files;
}

/** Through ps and lsof, as there is no /proc. */
export function macos(run: Run): System {
  const ps = async (...args: string[]) => (await run("ps", ["-ww", ...args], { env })).stdout;
  const filesUnder = async (directory: string, ...select: string[]) => {
    const mine = ["-a", "-u", String(process.getuid?.())];
    const { stdout } = await run("lsof", ["-nPw", "-F", "pcfan", ...mine, ...select], { env });
    return parseFiles(stdout).filter(({ path }) => isUnder(path, directory));
  };
  return {
    list: async () => parseRows(await ps("-A", ...COLUMNS)),
    one: async (pid) => parseRows(await ps("-p", String(pid), ...COLUMNS))[0] ?? null,
    async marked(variable, directory) {
      const inside = (await filesUnder(directory, "-d", "cwd")).map(({ pid }) => pid);
      if (inside.length === 0) return [];
      const lines = (await ps("-E", "-p", inside.join(","), "-o", "pid=", "-o", "command=")).split("\n");
      return lines
        .filter((line) => line.split(" ").includes(variable))
        .map((line) => Number.parseInt(line, 10));
    },
    writers: async (directory) =>
      (await filesUnder(directory))
        .filter(({ access }) => access === "w" || access === "u")
        .map(({ pid, command, path }) => ({ pid, command, path })),
  };
}
