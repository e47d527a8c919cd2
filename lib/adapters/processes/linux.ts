import { constants, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { isUnder, type ProcessRow, type System } from "./system.ts";

/** Among the fields of /proc/PID/stat that follow the command. */
const THREAD_COUNT = 17;

/** A process may end, or be someone else's, at any read. */
function orElse<T>(fallback: T, read: () => T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}

const text = (path: string) => orElse("", () => readFileSync(path, "utf8"));
const link = (path: string) => orElse("", () => readlinkSync(path));

/** Without the kernel's own threads, which are often most of them. In a container, process 2 is none of those. */
function pids(skippable?: ReadonlySet<number>): number[] {
  const ofKernel = text("/proc/2/comm") === "kthreadd\n" ? text("/proc/2/task/2/children").split(" ") : [];
  const skipped = new Set(ofKernel);
  return readdirSync("/proc").flatMap((name) =>
    /^\d+$/.test(name) && !skipped.has(name) && !skippable?.has(Number(name)) ? Number(name) : [],
  );
}

function row(pid: number): ProcessRow | null {
  const stat = text(`/proc/${pid}/stat`);
  const close = stat.lastIndexOf(")");
  const fields = stat.slice(close + 2).split(" ");
  const [state, parent, group, session, , terminalGroup] = fields;
  // A zombie holds its files until its last thread has ended.
  if (close < 0 || state === "X" || (state === "Z" && Number(fields[THREAD_COUNT]) <= 1)) return null;
  return {
    pid,
    parent: Number(parent),
    group: Number(group),
    session: Number(session),
    terminalGroup: Number(terminalGroup),
    command: stat.slice(stat.indexOf("(") + 1, close),
    stopped: state === "T" || state === "t",
  };
}

function isWriting(pid: number, fd: string): boolean {
  const flags = /^flags:\s*(\d+)/m.exec(text(`/proc/${pid}/fdinfo/${fd}`))?.[1] ?? "0";
  return (Number.parseInt(flags, 8) & (constants.O_WRONLY | constants.O_RDWR)) !== 0;
}

export const linux: System = {
  list: async (skippable) => pids(skippable).flatMap((pid) => row(pid) ?? []),
  one: async (pid) => row(pid),
  marked: async (variable, directory, skippable) =>
    pids(skippable).filter(
      (pid) =>
        isUnder(link(`/proc/${pid}/cwd`), directory) &&
        text(`/proc/${pid}/environ`).split("\0").includes(variable),
    ),
  writers: async (directory) =>
    // The daemon has hundreds of descriptors, and keeps none open on a workspace's file.
    pids()
      .filter((pid) => pid !== process.pid)
      .flatMap((pid) =>
        orElse([], () => readdirSync(`/proc/${pid}/fd`)).flatMap((fd) => {
          const path = link(`/proc/${pid}/fd/${fd}`);
          if (!isUnder(path, directory) || path.endsWith(" (deleted)") || !isWriting(pid, fd)) return [];
          return { pid, command: row(pid)?.command ?? "?", path };
        }),
      ),
};
