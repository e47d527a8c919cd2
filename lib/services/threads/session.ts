import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { processes } from "../../adapters/processes/index.ts";
import { harmless } from "../../adapters/tmux/client.ts";
import { tmux, tmuxSocketOf } from "../../adapters/tmux/index.ts";
import { loadConfig } from "../../config/load.ts";
import type { Config } from "../../config/schema.ts";
import { KikiError } from "../../model/errors.ts";
import { shellQuote } from "../../model/text.ts";
import type { Thread } from "../../model/thread.ts";
import { sessionNames } from "../../model/threads/names.ts";
import type { Family } from "../../ports/processes.ts";
import type { Environment } from "../../ports/run.ts";
import type { Layout, Pane, PaneProgram, PaneRole, Session, TerminalSize } from "../../ports/tmux.ts";
import type { ThreadContext } from "../controller-contract.ts";
import type { AgentProgram } from "./contract.ts";
import { inheritable, workspaceEnvironment } from "./furnish.ts";
import { pipesOf } from "./paths.ts";

/** For a session that nobody is about to look at. tmux fits it to the first client. */
const USUAL_SIZE: TerminalSize = { columns: 160, rows: 48 };
const SETUP_LOOK_MS = 20;
const LOOKS_PER_REPORT = 50;

const kk = () => [process.execPath, join(__dirname, "kk.cjs")];
const agentPane = (session: Session | null) =>
  session?.panes.find((pane): pane is Pane & { pid: number } => pane.role === "agent" && !!pane.pid);

function layoutFor({ sidebar }: Thread, { ui }: Config, { columns, rows }: TerminalSize): Layout {
  const shell = { position: ui.shell_pane_position, percent: ui.shell_pane_size_pct };
  const fitsSidebar = columns >= Math.max(ui.sidebar_min_terminal_cols, ui.sidebar_width + 20);
  return {
    shell: ui.shell_pane && rows >= Math.max(ui.shell_pane_min_rows, 5) ? shell : null,
    sidebar: sidebar && fitsSidebar ? { columns: ui.sidebar_width } : null,
  };
}

/** One thread's tmux session, and the processes in it. */
export class ThreadSession {
  /** The caller's PATH finds the tmux that matches their server. */
  #env: Environment | undefined;
  /** The agent's pane is about to wait for a program, if it does not already. */
  #expectsProgram = false;

  constructor(private readonly context: ThreadContext) {}

  get processes() {
    return processes(this.context.world.run);
  }

  #server({ session }: Thread) {
    return tmux(this.context.world.run, session.socket, this.#env);
  }

  #home(thread: Thread) {
    return { pipes: pipesOf(this.context.world.home, thread), cwd: thread.workspace };
  }

  #config(env: Environment): Config {
    return loadConfig({ home: this.context.world.home, repo: this.context.repo, env }).config;
  }

  #shared(thread: Thread, env: Environment): Environment {
    const { repo, world } = this.context;
    const ofWorkspace = workspaceEnvironment(repo, thread.workspace, thread.port, this.#config(env));
    return { ...ofWorkspace, KIKI_HOME: world.home, KIKI_SESSION: thread.id };
  }

  #record(thread: Thread, session: Session): Promise<Thread> {
    const { id, name, serverPid } = session;
    const agentPanePid = agentPane(session)?.pid ?? null;
    return this.context.db.patchThread(thread.id, {
      session: { ...thread.session, id, name, serverPid, agentPanePid },
    });
  }

  async #layout(thread: Thread, env: Environment, terminal?: TerminalSize) {
    const config = this.#config(env);
    let size = terminal ?? USUAL_SIZE;
    // Inside tmux the caller sees one pane, and the session will have the whole window.
    const cramped =
      JSON.stringify(layoutFor(thread, config, size)) !==
      JSON.stringify(layoutFor(thread, config, USUAL_SIZE));
    if (cramped && env.TMUX && env.TMUX_PANE) {
      size = (await tmux(this.context.world.run, tmuxSocketOf(env), env).clientSize(env.TMUX_PANE)) ?? size;
    }
    const layout = layoutFor(thread, config, size);
    const narrow = `the sidebar is skipped: it needs ${config.ui.sidebar_min_terminal_cols} columns, and there are ${size.columns}`;
    return { size, layout, warnings: thread.sidebar && !layout.sidebar ? [narrow] : [] };
  }

  async #start(thread: Thread, role: PaneRole, program: Omit<PaneProgram, "cwd">, waitMs?: number) {
    const started = await this.#server(thread).start(
      this.#home(thread),
      role,
      { ...program, cwd: thread.workspace },
      waitMs,
    );
    if (started || waitMs === 0) return started;
    throw new KikiError(
      "failed",
      `the ${role} pane of ${thread.session.name} did not start`,
      "run `kk doctor`",
    );
  }

  async find(): Promise<Session | null> {
    const thread = await this.context.thread();
    return this.#server(thread).session(thread.id);
  }

  /** Makes the session on the caller's tmux server. Its panes wait, so the workspace need not be ready. */
  async open(env: Environment, terminal?: TerminalSize): Promise<{ roles: PaneRole[]; warnings: string[] }> {
    const before = await this.context.thread();
    const socket = tmuxSocketOf(env);
    const thread =
      socket === before.session.socket
        ? before
        : await this.context.db.patchThread(before.id, { session: { ...before.session, socket } });
    this.#env = env;
    const { size, layout, warnings } = await this.#layout(thread, env, terminal);
    const session = await this.#server(thread).create({
      ...this.#home(thread),
      threadId: thread.id,
      names: sessionNames(this.context.repo.name, thread.slug, thread.id),
      size,
      layout,
      env: this.#shared(thread, env),
      popup: ["/usr/bin/env", "KIKI_BARE_ENV=1", ...kk()],
    });
    this.#expectsProgram = true;
    await this.#record(thread, session);
    return { roles: session.panes.flatMap(({ role }) => role ?? []), warnings };
  }

  /** Starts the user's shell and the sidebar, if those panes are among `roles`. */
  async startSidePanes(roles: PaneRole[], env: Environment): Promise<void> {
    const thread = await this.context.thread();
    const shared = this.#shared(thread, env);
    const look = Object.entries(env).filter(([name]) => name === "NO_COLOR" || name.startsWith("KIKI_UI_"));
    const programs = {
      shell: { argv: [env.SHELL || "/bin/sh"], env: { ...inheritable(env), ...shared } },
      sidebar: {
        argv: [...kk(), "sidebar"],
        env: { ...harmless(env), ...Object.fromEntries(look), ...shared, KIKI_BARE_ENV: "1" },
      },
    };
    await Promise.all(
      roles.map(
        (role) => role !== "agent" && this.#start(thread, role, { ...programs[role], next: "close" }),
      ),
    );
  }

  /** Brings back the session, or those of its panes that were closed. */
  async restore(
    env: Environment,
    terminal?: TerminalSize,
  ): Promise<{ restarted: boolean; warnings: string[] }> {
    this.#env = env;
    const [thread, session] = await Promise.all([this.context.thread(), this.find()]);
    if (!session) {
      const { roles, warnings } = await this.open(env, terminal);
      await this.startSidePanes(roles, env);
      return { restarted: true, warnings };
    }
    const { layout } = await this.#layout(thread, env, terminal);
    const roles = await this.#server(thread).restorePanes(session, this.#home(thread), layout);
    await this.startSidePanes(roles, env);
    if (roles.includes("agent")) {
      this.#expectsProgram = true;
      await this.#record(thread, (await this.find()) ?? session);
    } else if (session.name !== thread.session.name) {
      await this.context.db.patchThread(thread.id, { session: { ...thread.session, name: session.name } });
    }
    return { restarted: false, warnings: [] };
  }

  async #runInAgentPane(program: Omit<PaneProgram, "cwd">, callerEnv: Environment): Promise<void> {
    const attempt = async () => {
      const thread = await this.context.thread();
      const env = { ...inheritable(callerEnv), ...this.#shared(thread, callerEnv), ...program.env };
      const waitMs = this.#expectsProgram ? undefined : 0;
      this.#expectsProgram = false;
      return this.#start(thread, "agent", { ...program, env }, waitMs);
    };
    if (await attempt()) return;
    const pane = agentPane(await this.find());
    if (pane) {
      const thread = await this.context.thread();
      await this.processes.end({ roots: [pane.pid] });
      await this.#server(thread).respawn(pane, this.#home(thread));
      const session = await this.find();
      if (session) await this.#record(thread, session);
    } else await this.restore(callerEnv);
    this.#expectsProgram = true;
    await attempt();
  }

  async startProgram(program: AgentProgram, callerEnv: Environment, isAgent: boolean): Promise<void> {
    const { name } = await this.context.thread();
    await this.#runInAgentPane(
      { ...program, next: { stay: `kk switch ${shellQuote(name)}, or kk send, starts it again` } },
      callerEnv,
    );
    if (isAgent) return;
    const { id, session } = await this.context.thread();
    await this.context.db.patchThread(id, { session: { ...session, agentPanePid: null } });
  }

  /** Runs a command in the agent's pane, where it can be watched and answered, and gives its exit status. */
  async runInView(command: string, env: Environment, report: (lastLine: string) => void): Promise<number> {
    const status = join(this.#home(await this.context.thread()).pipes, "status");
    rmSync(status, { force: true });
    const afterExit = `echo "$code" >${shellQuote(status)}`;
    await this.#runInAgentPane({ argv: ["/bin/sh", "-c", command], env: {}, afterExit, next: "wait" }, env);
    for (let looks = 1; ; looks++) {
      const text = existsSync(status) ? readFileSync(status, "utf8") : "";
      if (text.endsWith("\n")) {
        this.#expectsProgram = true;
        return Number(text);
      }
      if (looks % LOOKS_PER_REPORT === 0) {
        if (!agentPane(await this.find())) return 129;
        report((await this.lastLines(1)).join(""));
      }
      await sleep(SETUP_LOOK_MS);
    }
  }

  async stopProgram(): Promise<void> {
    const pane = agentPane(await this.find());
    if (pane) await this.processes.end({ roots: [pane.pid] });
  }

  async isProgramRunning(): Promise<boolean> {
    const pane = agentPane(await this.find());
    const members = pane ? await this.processes.members({ roots: [pane.pid] }) : [];
    return members.some(({ parent }) => parent === pane?.pid);
  }

  async lastLines(count: number): Promise<string[]> {
    const pane = agentPane(await this.find());
    const lines = pane ? await this.#server(await this.context.thread()).lastLines(pane, count + 1) : [];
    return lines.filter((line) => !/^\[exit \d+\] kk switch /.test(line)).slice(-count);
  }

  async family(session: Session | null, caller?: number): Promise<Family> {
    const { id, workspace } = await this.context.thread();
    const roots = session?.panes.flatMap(({ pid }) => pid ?? []) ?? [];
    return { roots, caller, orphans: { variable: `KIKI_THREAD=${id}`, directory: workspace } };
  }

  async rename(slug: string): Promise<string> {
    const [thread, session] = await Promise.all([this.context.thread(), this.find()]);
    const names = sessionNames(this.context.repo.name, slug, thread.id);
    return session ? this.#server(thread).rename(session, names) : (names[0] ?? slug);
  }

  /** Ends the session and all that is in it. A caller inside it lives to print its answer. */
  async end(farewell: string, caller?: number): Promise<void> {
    const thread = await this.context.thread();
    const server = this.#server(thread);
    const sessions = await server.sessions();
    const session = sessions.find(({ threadId }) => threadId === thread.id) ?? null;
    const parent = sessions.find(({ threadId }) => threadId === thread.follows?.parentId) ?? null;
    const family = await this.family(session, caller);
    const line = caller ? [caller, ...(await this.processes.ancestors(caller))] : [];
    if (session?.attached) await server.evacuate(session, parent, farewell);
    await this.processes.end(family);
    if (session)
      await server.kill(session, line.some((pid) => family.roots.includes(pid)) ? caller : undefined);
    this.#expectsProgram = false;
    rmSync(this.#home(thread).pipes, { recursive: true, force: true });
  }
}
