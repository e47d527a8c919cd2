import fs from "node:fs";
import path from "node:path";
import { Folder } from "./folder.ts";
import { isAlive, processTable, type RunOptions, signal, start, withDescendants } from "./processes.ts";
import { Terminal, type TerminalOptions } from "./terminal.ts";
import { findTool, KK } from "./tools.ts";
import { until } from "./until.ts";

const SYSTEM_PATH = ["/usr/bin", "/bin"];
const TOOLS = ["jj", "git", "tmux", "gh", "bash", "zsh", "fish", "nu"];

export interface RepoOptions {
  /** The first commit's files, or how many to make up. `{}` gives a repo with no commit. */
  files?: Record<string, string> | number;
  /** By default git and jj share the checkout; "jj" has no .git, and "git" no .jj. */
  kind?: "colocated" | "jj" | "git";
  trunk?: string;
  /** Also run `kk init`. */
  init?: boolean;
}

const madeUpFiles = (count: number) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, n) => [
      `src/d${Math.floor(n / 50)}/f${n}.txt`,
      Array.from({ length: 20 }, (_, line) => `file ${n} line ${line}\n`).join(""),
    ]),
  );

/** A user of one's own: HOME, KIKI_HOME, PATH, tmux server and identity. As a Folder, it is that HOME. */
export class Sandbox extends Folder {
  readonly root: string;
  readonly home: string;
  /** First on PATH: kk, node and the tools. */
  readonly bin: string;
  /** The whole environment of every program. Change it freely. */
  readonly env: Record<string, string>;
  readonly #running = new Set<number>();
  readonly #cleanUps: (() => unknown)[] = [];

  constructor() {
    // Not os.tmpdir(): on macOS that leaves no room for tmux's socket path.
    const root = fs.realpathSync(fs.mkdtempSync("/tmp/kk-"));
    super(`${root}/home`);
    this.box = this;
    this.root = root;
    this.home = this.path;
    this.bin = `${root}/bin`;
    for (const name of ["home", "bin", "tmp"]) fs.mkdirSync(`${root}/${name}`);
    this.env = {
      HOME: this.home,
      KIKI_HOME: `${this.home}/.config/kiki`,
      PATH: [this.bin, ...SYSTEM_PATH].join(":"),
      TMPDIR: `${root}/tmp`,
      TMUX_TMPDIR: root,
      SHELL: "/bin/sh",
      TERM: "xterm-256color",
      LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
      GIT_CONFIG_NOSYSTEM: "1",
    };
    const links = [["node", process.execPath], ["kk", KK], ...TOOLS.map((name) => [name, findTool(name)])];
    for (const [name, target] of links) if (target) fs.symlinkSync(target, `${this.bin}/${name}`);
    const identity = '[user]\nname = "Test"\nemail = "test@example.com"\n';
    this.write(".config/jj/config.toml", `${identity}[ui]\npaginate = "never"\n`);
    this.write(".gitconfig", identity);
    // A login shell's /etc/profile resets PATH.
    this.write(".profile", `PATH=${this.bin}:$PATH\n`);
  }

  get kikiHome(): string {
    return this.env.KIKI_HOME;
  }

  /** Writes the user's config.toml. */
  config(toml: string) {
    fs.mkdirSync(this.kikiHome, { recursive: true, mode: 0o700 });
    this.write(`${this.kikiHome}/config.toml`, toml);
  }

  /** Puts a program on PATH (sh, unless it has its own #! line), in place of any other by that name. */
  program(name: string, script: string): string {
    const file = `${this.bin}/${name}`;
    fs.rmSync(file, { force: true });
    fs.writeFileSync(file, script.startsWith("#!") ? script : `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return file;
  }

  /** A PATH with everything but these programs. */
  pathWithout(...names: string[]): string {
    const folder = fs.mkdtempSync(`${this.root}/path-`);
    const seen = new Set(names);
    for (const from of [this.bin, ...SYSTEM_PATH]) {
      for (const name of fs.readdirSync(from)) {
        if (!seen.has(name)) fs.symlinkSync(path.join(from, name), path.join(folder, name));
        seen.add(name);
      }
    }
    return folder;
  }

  /** Makes ~/code/<name>, with one commit on the trunk and an empty working copy on top. */
  async repo(name = "app", options: RepoOptions = {}): Promise<Folder> {
    const { files = { "README.md": "# App\n" }, kind = "colocated", trunk = "main", init = false } = options;
    const repo = this.at(`code/${name}`);
    fs.mkdirSync(repo.path, { recursive: true });
    const entries = Object.entries(typeof files === "number" ? madeUpFiles(files) : files);
    for (const [file, contents] of entries) repo.write(file, contents);
    if (kind === "jj") {
      await repo.jj("git", "init", "--no-colocate");
      if (entries.length > 0) await repo.sh(`jj commit -m Start; jj bookmark create '${trunk}' -r @-`);
    } else {
      await repo.git("init", "-q", "-b", trunk);
      if (entries.length > 0) await repo.sh("git add -A; git -c gc.auto=0 commit -qm Start");
      if (kind === "colocated") await repo.jj("git", "init", "--colocate");
    }
    if (init) await repo.kk("init");
    return repo;
  }

  start(program: string, args: string[], options: RunOptions) {
    const running = start(program, args, { ...options, env: { ...this.env, ...options.env } });
    this.#track(running.pid, running);
    return running;
  }

  startTerminal(program: string, args: string[], options: TerminalOptions) {
    const terminal = new Terminal(program, args, { ...options, env: { ...this.env, ...options.env } });
    this.#track(terminal.pty.pid, terminal.exited);
    return terminal;
  }

  #track(pid: number | undefined, ended: Promise<unknown>) {
    if (pid === undefined) return;
    const forget = () => this.#running.delete(pid);
    this.#running.add(pid);
    ended.then(forget, forget);
  }

  /** The running daemon's pid, if there is one. */
  daemonPid(kikiHome = this.kikiHome): number | undefined {
    if (!this.exists(`${kikiHome}/kkd.pid`)) return undefined;
    const pid = Number(this.read(`${kikiHome}/kkd.pid`));
    // A dying process loses its command line, for a name in brackets, before its socket closes.
    return processTable().find((row) => row.pid === pid && /kkd|^[[(]/.test(row.command))?.pid;
  }

  /** Kills the daemon alone, as a crash would, and waits until it is gone. */
  async killDaemon(name: NodeJS.Signals = "SIGKILL") {
    const pid = this.daemonPid();
    if (pid === undefined) throw new Error("No daemon is running");
    signal(pid, name);
    await until(() => !isAlive(pid));
  }

  /** Kills this sandbox's tmux server and all that runs in it, as a reboot would. */
  async killTmux() {
    await this.#kill(await this.#tmuxPids());
  }

  async #tmuxPids(): Promise<number[]> {
    const sockets = `${this.root}/tmux-${process.getuid!()}`;
    const pids = (this.exists(sockets) ? fs.readdirSync(sockets) : []).map(async (name) => {
      const args = ["-S", `${sockets}/${name}`, "display-message", "-p", "#{pid}"];
      return Number((await start(findTool("tmux")!, args, { env: {} })).stdout);
    });
    return (await Promise.all(pids)).filter((pid) => pid > 0);
  }

  async #kill(roots: number[]) {
    if (roots.length === 0) return;
    const pids = withDescendants(roots);
    for (const pid of pids) signal(pid);
    await until(() => !processTable().some((row) => pids.includes(row.pid)));
  }

  /** Runs at disposal, once the sandbox's processes are gone. */
  defer(cleanUp: () => unknown) {
    this.#cleanUps.push(cleanUp);
  }

  async dispose() {
    // Clients go first and twice over, since a live one may start a daemon, and a daemon a tmux server.
    for (let round = 0; round < 2; round++) {
      const daemon = this.daemonPid();
      await this.#kill([...this.#running, ...(daemon ? [daemon] : []), ...(await this.#tmuxPids())]);
    }
    for (const cleanUp of this.#cleanUps.reverse()) await cleanUp();
    if (process.env.KEEP_SANDBOX) console.log(`Kept ${this.root}`);
    else fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
