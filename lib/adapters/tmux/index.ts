import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { shellCommand } from "../../model/text.ts";
import type { Run, RunResult } from "../../ports/run.ts";
import type { Layout, PaneHome, PaneRole, Session, SessionRequest, Tmux } from "../../ports/tmux.ts";
import { type Command, client, isGone, tmuxError, unexpanded } from "./client.ts";
import { makePipes, paneCommand, paneScript, roleOf, sendScript } from "./pane.ts";

export { hasLivePane, watchPanes } from "./pane.ts";
export { tmuxSocketOf } from "./socket.ts";

const THREAD_OPTION = "@kiki_thread";
const PANE_START_MS = 20_000;
const PANE_FIELDS = [
  THREAD_OPTION,
  "pid",
  "session_attached",
  "session_id",
  "pane_id",
  "pane_pid",
  "pane_dead",
  "session_name",
];
const PANE_FORMAT = [...PANE_FIELDS, "pane_start_command"].map((field) => `#{${field}}`).join("\t");

function parseSessions(lines: string[]): Session[] {
  const sessions = new Map<string, Session>();
  for (const line of lines) {
    const [threadId, server, clients, id, paneId, pid, dead, name, command = ""] = line.split("\t");
    if (!threadId || !id || !paneId || !name) continue;
    const session = sessions.get(id) ?? {
      id,
      name,
      threadId,
      serverPid: Number(server),
      attached: clients !== "0",
      panes: [],
    };
    // tmux goes on giving a dead pane's pid, which by now may be anyone's.
    session.panes.push({ id: paneId, pid: dead === "1" ? null : Number(pid), role: roleOf(command) });
    sessions.set(id, session);
  }
  return [...sessions.values()];
}

const paneIn = (home: PaneHome, role: PaneRole) => [
  "-c",
  unexpanded(home.cwd),
  ...paneCommand(home.pipes, role),
];

/** tmux spreads a change of the window's size evenly over its panes, which would crush the small ones. */
function keepSize(window: string, role: "sidebar" | "shell", size: string): Command {
  const [slot, corner] = role === "sidebar" ? [0, "{top-left}"] : [1, "{bottom-right}"];
  // Resizing a pane would end a zoom.
  const isThere = `#{?window_zoomed_flag,0,#{m:*kiki-pane-${role}*,#{pane_start_command}}}`;
  const resize = `if-shell -F -t '${corner}' '${isThere}' "resize-pane -t '${corner}' ${size}"`;
  return ["set-hook", "-w", "-t", window, `window-resized[${slot}]`, resize];
}

/** Splits the agent's pane, which stays the active one. */
function splits(agent: string, home: PaneHome, { shell, sidebar }: Layout): Command[] {
  const split = ["split-window", "-d", "-t", agent];
  const commands: Command[] = [];
  if (sidebar) {
    const width = String(sidebar.columns);
    commands.push(
      [...split, "-hbf", "-l", width, ...paneIn(home, "sidebar")],
      keepSize(agent, "sidebar", `-x ${width}`),
    );
  }
  if (shell) {
    const [direction, axis] = shell.position === "right" ? ["-h", "-x"] : ["-v", "-y"];
    const share = `${shell.percent}%`;
    commands.push(
      [...split, direction, "-l", share, ...paneIn(home, "shell")],
      keepSize(agent, "shell", `${axis} ${share}`),
    );
  }
  return commands;
}

function wholeSession(request: SessionRequest, name: string): Command[] {
  const { size, env, threadId } = request;
  const target = `=${name}:`;
  return [
    [
      ...["new-session", "-d", "-s", unexpanded(name), "-n", "agent"],
      ...["-x", String(size.columns), "-y", String(size.rows)],
      ...Object.entries(env).flatMap(([key, value]) => ["-e", `${key}=${value}`]),
      ...paneIn(request, "agent"),
    ],
    ["set-option", "-t", target, THREAD_OPTION, threadId],
    ["set-option", "-t", target, "destroy-unattached", "off"],
    ...splits(target, request, request.layout),
    ["list-panes", "-s", "-t", target, "-F", PANE_FORMAT],
    // Last, as it fails when the key is free.
    ["list-keys", "-T", "prefix", "k"],
  ];
}

async function withFreeName(names: string[], use: (name: string) => Promise<RunResult>) {
  for (const name of names) {
    const result = await use(name);
    if (!result.stderr.includes("duplicate session")) return { name, result };
  }
  throw tmuxError({ code: 1, stdout: "", stderr: `a session is already named ${names[0]}`, timedOut: false });
}

export function tmux(run: Run, socket: string, env: Record<string, string | undefined> = process.env): Tmux {
  const { attempt, must, lines } = client(run, socket, env);
  const sessions = async () => parseSessions(await lines(["list-panes", "-a", "-F", PANE_FORMAT]));
  const session = async (threadId: string) =>
    (await sessions()).find((found) => found.threadId === threadId) ?? null;

  return {
    sessions,
    session,

    async create(request) {
      mkdirSync(dirname(socket), { recursive: true, mode: 0o700 });
      await makePipes(run, request.pipes);
      const { result } = await withFreeName(request.names, async (name) => {
        const first = await attempt(...wholeSession(request, name));
        // A server whose last session has just ended takes the connection, and then exits.
        return isGone(first) ? attempt(...wholeSession(request, name)) : first;
      });
      const [made] = parseSessions(result.stdout.split("\n"));
      if (!made) throw tmuxError(result);
      if (result.code !== 0) {
        const popup = ["display-popup", "-E", "-w", "90%", "-h", "85%", "-d", "#{pane_current_path}"];
        await must(["bind-key", "-N", "Open kiki", "-T", "prefix", "k", ...popup, ...request.popup]);
      }
      return made;
    },

    async restorePanes({ id, panes }, home, layout) {
      const paneOf = (role: PaneRole) => panes.find((pane) => pane.role === role);
      const wanted = (["agent", "sidebar", "shell"] as const).filter(
        (role) => role === "agent" || layout[role],
      );
      const restored = wanted.filter((role) => !paneOf(role)?.pid);
      if (restored.length === 0) return [];
      await makePipes(run, home.pipes);
      const above = [
        "split-window",
        "-vb",
        "-l",
        "75%",
        "-PF",
        "#{pane_id}",
        "-t",
        paneOf("shell")?.id ?? `${id}:`,
      ];
      const agent = paneOf("agent")?.id ?? (await must([...above, ...paneIn(home, "agent")])).trim();
      const commands = [
        ...panes.flatMap(({ id, role }) =>
          role && restored.includes(role) ? [["respawn-pane", "-t", id, ...paneIn(home, role)]] : [],
        ),
        ...splits(agent, home, {
          shell: paneOf("shell") ? null : layout.shell,
          sidebar: paneOf("sidebar") ? null : layout.sidebar,
        }),
      ];
      if (commands.length > 0) await must(...commands);
      return restored;
    },

    async respawn(pane, home) {
      await must(["respawn-pane", "-k", "-t", pane.id, ...paneIn(home, pane.role ?? "agent")]);
    },

    start: (home, role, program, waitMs = PANE_START_MS) =>
      sendScript(home.pipes, role, paneScript(program), waitMs),

    async lastLines(pane, count) {
      const screen = await lines(["capture-pane", "-p", "-J", "-S", "-200", "-t", pane.id]);
      return screen.slice(-count).map((line) => line.trimEnd());
    },

    async clientSize(paneId) {
      const [size] = await lines(["display-message", "-p", "-t", paneId, "#{window_width} #{window_height}"]);
      const [columns, rows] = (size ?? "").split(" ").map(Number);
      return columns && rows ? { columns, rows } : null;
    },

    async rename(session, names) {
      const { name, result } = await withFreeName(names, (name) =>
        attempt(["rename-session", "-t", session.id, "--", unexpanded(name)]),
      );
      if (result.code !== 0) throw tmuxError(result);
      return name;
    },

    async evacuate(session, to, message) {
      for (const name of await lines(["list-clients", "-t", session.id, "-F", "#{client_name}"])) {
        for (const where of [...(to ? [["-t", to.id]] : []), ["-l"], ["-n"]]) {
          const tell = [
            "display-message",
            "-c",
            name,
            "-d",
            "4000",
            unexpanded(message).replaceAll("%", "%%"),
          ];
          if ((await attempt(["switch-client", "-c", name, ...where], tell)).code === 0) break;
        }
      }
    },

    async kill({ id, name }, after) {
      if (after === undefined) return void (await lines(["kill-session", "-t", id]));
      // The server does the waiting, so the session ends even if the daemon does first.
      const end = shellCommand(["tmux", "-S", socket, "kill-session", "-t", id]);
      const wait = `n=0; while kill -0 ${after} && [ $((n += 1)) -lt 300 ]; do sleep 0.2; done; sleep 1`;
      await lines(
        ["set-option", "-u", "-t", id, THREAD_OPTION],
        ["run-shell", "-b", unexpanded(`{ ${wait}; ${end}; } >/dev/null 2>&1; true`)],
        ["rename-session", "-t", id, "--", unexpanded(`closed-${id.slice(1)}-${name}`)],
      );
    },
  };
}
