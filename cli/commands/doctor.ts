import { existsSync } from "node:fs";
import { loadConfig } from "../../lib/config/load.ts";
import { homePaths } from "../../lib/model/home.ts";
import { tildePath } from "../../lib/view/badges.ts";
import { type Line, span, table } from "../../lib/view/line.ts";
import { currentHome } from "../../wire/identity.ts";
import {
  type Check,
  checkConfig,
  checkGit,
  checkHarness,
  checkRepo,
  checkStateFolder,
  checkThread,
  checkTool,
  failed,
  ok,
} from "../checks.ts";
import { flag, help, jsonFlag } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";
import { progress } from "../output.ts";

const MARKS = { ok: span("✓", "good"), warning: span("!", "warn"), problem: span("✗", "bad") };

function checkRows({ name, level, text, fix }: Check): Line[][] {
  const finding = [[MARKS[level], span(` ${name}`)], [span(tildePath(text, process.env.HOME))]];
  return fix && level !== "ok" ? [finding, [[], [span(`fix: ${fix}`, "info")]]] : [finding];
}

export class Doctor extends DaemonCommand {
  static override paths = [["doctor"]];
  static override usage = help({
    category: "Start",
    description: "Check the tools, the state and each thread, and name the fixes.",
    details: "It exits 1 if something stops kiki from working. A warning only limits a feature.",
    examples: [["Before a first publish", "kk doctor --github"]],
  });

  github = flag("--github", "Also check gh's login, the remote, and the right to push.");
  override json = jsonFlag();

  async #daemonChecks(home: string) {
    if (!existsSync(homePaths(home).database) && !this.github) {
      return { checks: [ok("daemon", "not started yet: `kk init` in a repo comes first")] };
    }
    try {
      const { pid } = await this.call("daemon.status", {});
      const { repos, threads, repoId } = await this.call("threads.list", { allRepos: true });
      const checks = [ok("daemon", `pid ${pid}`), ...repos.flatMap(checkRepo), ...threads.map(checkThread)];
      return { checks, repo: repos.find(({ id }) => id === repoId) };
    } catch (error) {
      return { checks: [failed("daemon", error)] };
    }
  }

  async #githubChecks(): Promise<Check[]> {
    progress("asking GitHub");
    const findings = await this.call("doctor.github", {});
    return findings.map((it) => ({
      name: "github",
      level: it.ok ? "ok" : "problem",
      text: it.text,
      fix: it.hint,
    }));
  }

  async run() {
    progress("checking");
    const home = currentHome();
    const daemon = await this.#daemonChecks(home);
    const loaded = loadConfig({ home, repo: daemon.repo, env: process.env });
    const usual = loaded.config.agent.default_harness;
    const tools = await Promise.all([
      checkTool("jj"),
      checkTool("tmux"),
      checkGit(),
      checkTool("gh", "publishing"),
      checkHarness("claude-code", usual),
      checkHarness("codex", usual),
    ]);
    const checks = [
      ok("kk", `${KIKI_BUILD}, on Node ${process.versions.node}`),
      ...tools,
      checkStateFolder(home),
      ...checkConfig(loaded),
      ...daemon.checks,
      ...(this.github ? await this.#githubChecks().catch((error) => [failed("github", error)]) : []),
    ];
    const isSound = checks.every(({ level }) => level !== "problem");
    return { json: { ok: isSound, checks }, text: table(checks.flatMap(checkRows)), exit: isSound ? 0 : 1 };
  }
}
