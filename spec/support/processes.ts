import { execFileSync, spawn } from "node:child_process";

export interface RunOptions {
  cwd?: string;
  /** Added to the sandbox's environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  stdin?: string | Buffer;
}

export interface Ran {
  /** -1 when a signal ended it. */
  code: number;
  stdout: string;
  stderr: string;
}

export type Running = Promise<Ran> & { pid: number; soFar: Ran };

/** Starts a program with no terminal, in a session of its own. */
export function start(program: string, args: string[], { cwd, env, stdin }: RunOptions): Running {
  const child = spawn(program, args, {
    cwd,
    env,
    detached: true,
    stdio: [stdin === undefined ? "ignore" : "pipe", "pipe", "pipe"],
  });
  const soFar = { code: -1, stdout: "", stderr: "" };
  child.stdout!.setEncoding("utf8").on("data", (text) => {
    soFar.stdout += text;
  });
  child.stderr!.setEncoding("utf8").on("data", (text) => {
    soFar.stderr += text;
  });
  // A program may end without reading its input.
  child.stdin?.on("error", () => {}).end(stdin);
  const ended = new Promise<Ran>((resolve, reject) => {
    child.on("error", reject).on("close", (code) => resolve({ ...soFar, code: code ?? -1 }));
  });
  return Object.assign(ended, { pid: child.pid!, soFar });
}

export function processTable() {
  return execFileSync("ps", ["-axww", "-o", "pid=,ppid=,stat=,command="], { encoding: "utf8" })
    .split("\n")
    .flatMap((line) => {
      const [, pid, parent, state, command] = line.match(/^\s*(\d+)\s+(\d+)\s+(\S+)\s+(.*)$/) ?? [];
      // A zombie that still has threads ("l") still holds its files and sockets.
      return pid && !/^Z[^l]*$/.test(state) ? [{ pid: Number(pid), parent: Number(parent), command }] : [];
    });
}

export const isAlive = (pid: number) => processTable().some((row) => row.pid === pid);

export function withDescendants(roots: number[]): number[] {
  const table = processTable();
  const found = new Set(roots);
  for (const pid of found) for (const row of table) if (row.parent === pid) found.add(row.pid);
  return [...found];
}

export function signal(pid: number, name: NodeJS.Signals = "SIGKILL") {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}
