import { setTimeout as sleep } from "node:timers/promises";
import { KikiError } from "../../model/errors.ts";
import type { Family, Processes, ProcessInfo } from "../../ports/processes.ts";
import type { Run } from "../../ports/run.ts";
import { linux } from "./linux.ts";
import { macos } from "./macos.ts";
import type { System } from "./system.ts";

const LOCK_HOLDER_WAIT_MS = 15_000;
const GRACE_MS = 3000;
const KILL_WAIT_MS = 5000;
const EXIT_WAIT_MS = 30_000;
const EXIT_LOOK_MS = 10;

function signal(targets: ProcessInfo[], name: NodeJS.Signals): void {
  for (const { pid } of targets) {
    try {
      process.kill(pid, name);
    } catch {
      // It has ended, or belongs to another user.
    }
  }
}

/** The processes that `isTop` picks and all their descendants, parents first. */
function subtrees(all: ProcessInfo[], isTop: (info: ProcessInfo) => boolean): ProcessInfo[] {
  const children = new Map<number, ProcessInfo[]>();
  for (const info of all) children.get(info.parent)?.push(info) ?? children.set(info.parent, [info]);
  const found: ProcessInfo[] = [];
  const visit = (info: ProcessInfo, inside: boolean) => {
    const picked = inside || isTop(info);
    if (picked) found.push(info);
    for (const child of children.get(info.pid) ?? []) if (child !== info) visit(child, picked);
  };
  const known = new Set(all.map(({ pid }) => pid));
  for (const info of all) if (!known.has(info.parent) || info.parent === info.pid) visit(info, false);
  return found;
}

const mayHoldLock = ({ command }: ProcessInfo) => command === "jj" || command === "git";

/** After a vfork, the parent cannot stop until its child has gone on to run a program. */
function holdingUpParents(all: ProcessInfo[], toldToStop: ReadonlySet<number>): ProcessInfo[] {
  const late = new Set(all.flatMap(({ pid, stopped }) => (!stopped && toldToStop.has(pid) ? pid : [])));
  return all.filter(({ parent, stopped }) => stopped && late.has(parent));
}

export function processes(
  run: Run,
  system: System = process.platform === "linux" ? linux : macos(run),
): Processes {
  async function ancestors(pid: number): Promise<number[]> {
    const line: number[] = [];
    for (let at = await system.one(pid); at && at.parent > 0; at = await system.one(at.parent)) {
      if (line.includes(at.parent)) break;
      line.push(at.parent);
    }
    return line;
  }

  /** `strangers` gathers the processes that are no part of it, so that a later look can pass them over. */
  async function members(
    family: Family & { also?: number[] },
    strangers = new Set<number>(),
  ): Promise<ProcessInfo[]> {
    const { orphans, caller, also = [] } = family;
    // tmux gives 0 or -1 for a pane with no process, and session 0 holds the system's own.
    const roots = family.roots.filter((pid) => pid > 1);
    const all = await system.list(strangers);
    const tops = new Set([
      ...roots,
      ...also,
      ...(orphans ? await system.marked(orphans.variable, orphans.directory, strangers) : []),
    ]);
    const ofDaemon = subtrees(all, ({ pid }) => pid === process.pid);
    const found = subtrees(all, ({ pid, session }) => tops.has(pid) || roots.includes(session ?? -1));
    const related = new Set([...ofDaemon, ...found]);
    for (const info of all) if (!related.has(info)) strangers.add(info.pid);

    const callers = caller ? [caller, ...(await ancestors(caller))] : [];
    const spared = new Set([...roots, ...callers, ...ofDaemon.map(({ pid }) => pid)]);
    const pipeline = all.find(({ pid }) => pid === caller)?.group;
    return found.filter(
      ({ pid, group }) => !spared.has(pid) && (group !== pipeline || roots.includes(group)),
    );
  }

  async function gone(
    look: () => Promise<ProcessInfo[]>,
    limitMs: number,
    meanwhile?: NodeJS.Signals,
  ): Promise<boolean> {
    const deadline = Date.now() + limitMs;
    for (let pauseMs = 1; Date.now() < deadline; pauseMs = Math.min(pauseMs * 2, 50)) {
      await sleep(pauseMs);
      const left = await look();
      if (left.length === 0) return true;
      if (meanwhile) signal(left, meanwhile);
    }
    return false;
  }

  return {
    members,
    ancestors,
    writers: (directory) => system.writers(directory),

    async ended(pid) {
      const deadline = Date.now() + EXIT_WAIT_MS;
      while (await system.one(pid)) {
        if (Date.now() > deadline)
          throw new KikiError("failed", `pid ${pid} has not ended`, `run \`kill -9 ${pid}\``);
        await sleep(EXIT_LOOK_MS);
      }
    },

    async inForeground(pid) {
      const info = await system.one(pid);
      return info !== null && info.terminalGroup === info.group;
    },

    async freeze(family) {
      const deadline = Date.now() + LOCK_HOLDER_WAIT_MS;
      const strangers = new Set<number>();
      const told = new Set<number>();
      // Until a look finds nothing running: a process may fork, or become a jj, as it is being stopped.
      for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs * 2, 50)) {
        const all = await members(family, strangers);
        const busy = subtrees(all, mayHoldLock);
        const running = all.filter((info) => !info.stopped && !busy.includes(info));
        const [culprit] = [...busy, ...running];
        if (!culprit) return;
        // Parents first, so that no shell sees its job stop and takes the terminal back.
        signal(running, "SIGSTOP");
        signal(busy, "SIGCONT");
        signal(holdingUpParents(all, told), "SIGCONT");
        for (const { pid } of running) told.add(pid);
        if (Date.now() > deadline) {
          const message = `${culprit.command} (pid ${culprit.pid}) is still running in the thread's session`;
          throw new KikiError("failed", message, "let it finish or quit it, then run the command again");
        }
        await sleep(pauseMs);
      }
    },

    async thaw(family) {
      signal((await members(family)).reverse(), "SIGCONT");
    },

    async end(family) {
      const strangers = new Set<number>();
      const all = await members(family, strangers);
      if (all.length === 0) return;
      // A child stays in the family when its parent ends first.
      const everyone = () => members({ ...family, also: all.map(({ pid }) => pid) }, strangers);
      signal(all, "SIGTERM");
      // An interactive shell, which leads a group of its own, ignores that.
      signal(
        all.filter(({ pid, group }) => pid === group),
        "SIGHUP",
      );
      signal(all, "SIGCONT");
      if (!(await gone(everyone, GRACE_MS))) await gone(everyone, KILL_WAIT_MS, "SIGKILL");
    },
  };
}
