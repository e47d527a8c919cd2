// How a pane gets its program, and how its death is noticed, through two named pipes.
//
// The pane's own process is a sh that reads a script from the first, so the caller's environment reaches the
// program without touching a disk, a command line or the tmux server. That sh holds the second open for as
// long as it lives, so the daemon sees an end of file however the pane dies.
import { closeSync, constants, existsSync, mkdirSync, openSync, readSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { KikiError } from "../../model/errors.ts";
import { shellCommand, shellQuote } from "../../model/text.ts";
import type { Run } from "../../ports/run.ts";
import type { PaneProgram, PaneRole } from "../../ports/tmux.ts";

const ROLES: PaneRole[] = ["agent", "shell", "sidebar"];
const REOPEN_MS = 100;

const scriptPipe = (pipes: string, role: PaneRole) => join(pipes, `${role}.script`);
const lifeline = (pipes: string, role: PaneRole) => join(pipes, `${role}.alive`);

/** What describes the pane's terminal, and so comes from tmux and not from the caller. */
const FROM_TMUX = ["TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE"];
const NOT_INHERITED = new Set([...FROM_TMUX, "COLUMNS", "LINES", "PWD", "OLDPWD", "SHLVL", "_"]);

/**
 * Closes the pipe before it runs the script, so that only a pane which is waiting has a reader, and starts no
 * child that could be mistaken for a program. The last character of IFS is a newline.
 */
const READ_AND_RUN = `while IFS= read -r l; do s="$s$l\${IFS#??}"; done <"$0"; eval "unset s l; $s"`;

const awaitScript = (pipe: string) =>
  `exec /usr/bin/env -i ${FROM_TMUX.map((name) => `${name}="$${name}"`).join(" ")} /bin/sh -c '${READ_AND_RUN}' ${pipe}`;

export const paneCommand = (pipes: string, role: PaneRole): string[] => [
  "/bin/sh",
  "-c",
  `exec 9<>"$2"; ${awaitScript('"$1"')}`,
  `kiki-pane-${role}`,
  scriptPipe(pipes, role),
  lifeline(pipes, role),
];

export const roleOf = (startCommand: string): PaneRole | null =>
  ROLES.find((role) => startCommand.includes(` kiki-pane-${role} `)) ?? null;

export async function makePipes(run: Run, pipes: string): Promise<void> {
  const missing = ROLES.flatMap((role) => [scriptPipe(pipes, role), lifeline(pipes, role)]).filter(
    (path) => !existsSync(path),
  );
  if (missing.length === 0) return;
  mkdirSync(pipes, { recursive: true, mode: 0o700 });
  const { code, stderr } = await run("mkfifo", ["-m", "600", ...missing]);
  if (code !== 0) {
    throw new KikiError("failed", stderr.trim().split("\n")[0] ?? "mkfifo failed", "run `kk doctor`");
  }
}

function afterwards(next: PaneProgram["next"]): string {
  if (next === "close") return "exit 0";
  if (next === "wait") return awaitScript('"$0"');
  return `printf '\\n[exit %s] %s\\n' "$code" ${shellQuote(next.stay)}; while read -r _ || [ -t 0 ]; do :; done`;
}

export function paneScript({ argv, cwd, env, stdinFile, afterExit, next }: PaneProgram): string {
  const exports = Object.entries(env)
    .filter(([name]) => /^[A-Za-z_]\w*$/.test(name) && !NOT_INHERITED.has(name))
    // Behind `command`, a name that this sh holds read-only is no fatal error.
    .map(([name, value]) => `command export ${name}=${shellQuote(value)} 2>/dev/null`);
  const input = stdinFile ? ` <${shellQuote(stdinFile)}` : "";
  return [
    // sh runs nothing of a group until it has read the end, so half a script is harmless.
    "{",
    // Ctrl-C is for the program.
    "trap : INT QUIT",
    ...exports,
    `(cd ${shellQuote(cwd)} && exec ${shellCommand(argv)})${input} 9>&-`,
    "code=$?",
    afterExit ?? "",
    afterwards(next),
    "}\n",
  ].join("\n");
}

/** Null if there is no such pipe or, for writing, if nobody reads it. */
function openPipe(pipe: string, mode: number): number | null {
  try {
    return openSync(pipe, mode | constants.O_NONBLOCK);
  } catch (error) {
    if (["ENXIO", "ENOENT"].includes((error as NodeJS.ErrnoException).code ?? "")) return null;
    throw error;
  }
}

const openLifeline = (pipes: string, role: PaneRole) => openPipe(lifeline(pipes, role), constants.O_RDONLY);

export async function sendScript(pipes: string, role: PaneRole, script: string, waitMs: number) {
  const deadline = Date.now() + waitMs;
  for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs + 1, 50)) {
    const fd = openPipe(scriptPipe(pipes, role), constants.O_WRONLY);
    if (fd !== null) {
      const pipe = new Socket({ fd, readable: false });
      pipe.write(script, () => pipe.destroy());
      await finished(pipe).catch(() => {});
      return !pipe.errored;
    }
    if (Date.now() >= deadline) return false;
    await sleep(pauseMs);
  }
}

/** Needs no process. A pipe with a writer has nothing to read yet; one without is at its end. */
export function hasLivePane(pipes: string, roles = ROLES): boolean {
  return roles.some((role) => {
    const fd = openLifeline(pipes, role);
    if (fd === null) return false;
    try {
      return readSync(fd, Buffer.alloc(1)) > 0;
    } catch {
      return true;
    } finally {
      closeSync(fd);
    }
  });
}

/** Calls `onGone` whenever one of a thread's panes dies. Costs nothing at rest. Returns the way to stop. */
export function watchPanes(pipes: string, onGone: () => void): () => void {
  const open = new Set<Socket>();
  let stopped = false;
  const watch = (role: PaneRole) => {
    const fd = openLifeline(pipes, role);
    if (fd === null) return;
    const pipe = new Socket({ fd, writable: false }).unref().resume();
    open.add(pipe);
    pipe.on("error", () => {});
    pipe.on("close", async () => {
      open.delete(pipe);
      await sleep(REOPEN_MS, undefined, { ref: false });
      if (stopped) return;
      watch(role);
      onGone();
    });
  };
  for (const role of ROLES) watch(role);
  return () => {
    stopped = true;
    for (const pipe of open) pipe.destroy();
  };
}
