import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run } from "../../lib/adapters/run.ts";
import { KikiError } from "../../lib/model/errors.ts";
import { firstLine, shellQuote } from "../../lib/model/text.ts";

const KEPT_VARIABLES = /^(TERM|COLORTERM|NO_COLOR|LANG|LC_\w+|USER|LOGNAME|KIKI_DEBUG)$/;
/** Unix sockets go under the scratch folder, and their paths must be short. */
const LONGEST_TMPDIR = 40;

/** A scratch user: home, repo, state directory and tmux server. It is removed however the process ends. */
export class Stage {
  readonly root = realpathSync(
    mkdtempSync(join(tmpdir().length > LONGEST_TMPDIR ? "/tmp" : tmpdir(), "kiki-demo-")),
  );
  readonly repo = join(this.root, "shop");
  readonly agentSocket = join(this.root, "agents.sock");
  readonly #kk = join(__dirname, "kk.cjs");
  readonly #ending = new AbortController();

  constructor() {
    process.once("exit", () => this.#strike());
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(1));
    for (const folder of ["bin", "shop"]) mkdirSync(join(this.root, folder));
    const agent = [process.execPath, this.#kk, "demo", "agent", "--", this.agentSocket].map(shellQuote);
    writeFileSync(join(this.root, "bin", "claude"), `#!/bin/sh\nexec ${agent.join(" ")} "$@"\n`, {
      mode: 0o755,
    });

    const path = `${join(this.root, "bin")}:${process.env.PATH}`;
    for (const name of Object.keys(process.env)) if (!KEPT_VARIABLES.test(name)) delete process.env[name];
    Object.assign(process.env, {
      PATH: path,
      HOME: this.root,
      KIKI_HOME: join(this.root, "kiki"),
      TMUX_TMPDIR: this.root,
      SHELL: "/bin/sh",
      JJ_USER: "Demo",
      JJ_EMAIL: "demo@example.com",
      // For a thread that the viewer makes: only the story's own agents have a script.
      KIKI_AGENT_DEFAULT_HARNESS: "shell",
      KIKI_NOTIFICATIONS_OS_PROVIDER: "off",
    });
    process.chdir(this.repo);
  }

  async must(program: string, args: string[], cwd = this.repo): Promise<string> {
    const { code, stdout, stderr } = await run(program, args, { cwd, signal: this.#ending.signal });
    if (code === 0) return stdout;
    throw new KikiError(
      "failed",
      `a step of the demo failed: ${firstLine(stderr.replace(/^….*\n/gm, ""))}`,
      "run `kk doctor`",
    );
  }

  kk(...args: string[]): Promise<string> {
    return this.must(process.execPath, [this.#kk, ...args]);
  }

  #strike(): void {
    this.#ending.abort();
    process.chdir("/");
    spawnSync(process.execPath, [this.#kk, "daemon", "stop"], { stdio: "ignore" });
    spawnSync("tmux", ["-S", join(this.root, `tmux-${process.getuid?.()}`, "default"), "kill-server"]);
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
