import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { processes } from "../../lib/adapters/processes/index.ts";
import { run } from "../../lib/adapters/run.ts";
import { homePaths } from "../../lib/model/home.ts";
import { age, tildePath } from "../../lib/view/badges.ts";
import { labelled } from "../../lib/view/detail.ts";
import { span } from "../../lib/view/line.ts";
import { connect, connectIfRunning } from "../../wire/client.ts";
import { daemonSocket, dial } from "../../wire/dial.ts";
import { currentHome } from "../../wire/identity.ts";
import type { DaemonStatus as Running } from "../../wire/methods/gateway.ts";
import { flag, help, jsonFlag, KikiCommand, type Outcome, textOption } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";
import { progress, remark } from "../output.ts";

function statusOutcome(daemon: Running | undefined): Outcome {
  const home = currentHome();
  const json = { running: Boolean(daemon), pid: null, ...daemon, home, socket: daemonSocket(home) };
  if (!daemon) return { json, text: "not running" };
  const text = [
    labelled("running", [span(`pid ${daemon.pid}, for ${age(daemon.startedAt, Date.now())}`)]),
    labelled("version", [span(daemon.build)]),
    labelled("state", [span(tildePath(home, process.env.HOME))]),
  ];
  return { json, text };
}

export class DaemonStatus extends KikiCommand {
  static override paths = [["daemon", "status"]];
  static override usage = help({
    category: "Upkeep",
    description: "Tell whether the daemon runs, without starting it.",
    examples: [["Its pid", "kk daemon status --json | jq .pid"]],
  });

  override json = jsonFlag();

  async run() {
    const client = await connectIfRunning({ anyBuild: true });
    return statusOutcome(await client?.call("daemon.status", {}));
  }
}

const started = async () => statusOutcome(await (await connect()).call("daemon.status", {}));

export class DaemonStart extends KikiCommand {
  static override paths = [["daemon", "start"]];
  static override usage = help({
    category: "Upkeep",
    description: "Start the daemon. Any command that needs it does so too.",
    examples: [["Resume cascades after a stop", "kk daemon start"]],
  });

  override json = jsonFlag();

  run() {
    progress("starting the daemon");
    return started();
  }
}

abstract class Stopper extends DaemonCommand {
  protected override connectOptions = { anyBuild: true };

  /** Gives the pid of the daemon that has ended, if one ran. */
  protected async stop(): Promise<number | undefined> {
    const probe = await dial(currentHome());
    if (!probe) return undefined;
    probe.destroy();
    progress("stopping the daemon");
    const { pid } = await this.call("daemon.stop", {});
    await processes(run).ended(pid);
    return pid;
  }
}

export class DaemonStop extends Stopper {
  static override paths = [["daemon", "stop"]];
  static override usage = help({
    category: "Upkeep",
    description: "Stop the daemon. Agents keep running.",
    details: "No files move while it is stopped. It catches up when it next starts.",
    examples: [["Stop it", "kk daemon stop"]],
  });

  async run() {
    const pid = await this.stop();
    return { text: pid === undefined ? "not running" : `stopped pid ${pid}` };
  }
}

export class DaemonRestart extends Stopper {
  static override paths = [["daemon", "restart"]];
  static override usage = help({
    category: "Upkeep",
    description: "Stop the daemon and start it again. Agents keep running.",
    examples: [["Let it see a new PATH", "kk daemon restart"]],
  });

  override json = jsonFlag();

  async run() {
    await this.stop();
    return started();
  }
}

export class DaemonLogs extends KikiCommand {
  static override paths = [["daemon", "logs"]];
  static override usage = help({
    category: "Upkeep",
    description: "Print the end of the daemon's log.",
    examples: [["Watch it", "kk daemon logs --follow"]],
  });

  lines = textOption("-n,--lines", "n", "How many lines. Default: 100.");
  follow = flag("-f,--follow", "Keep printing as it grows.");
  override json = jsonFlag();

  async run() {
    const { log } = homePaths(currentHome());
    const count = this.number("--lines", this.lines) ?? 100;
    if (this.follow && this.json) throw this.usageError("--follow does not combine with --json");
    if (this.follow)
      return { exit: spawnSync("tail", ["-n", `${count}`, "-F", log], { stdio: "inherit" }).status ?? 0 };
    const all = existsSync(log) ? readFileSync(log, "utf8").split("\n").filter(Boolean) : [];
    if (all.length === 0) remark(`nothing is logged in ${log}`);
    const lines = all.slice(Math.max(0, all.length - count));
    return { json: { file: log, lines }, text: lines.join("\n") };
  }
}
