import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { daemonArguments, daemonEnvironment } from "../../wire/autostart.ts";
import { currentHome } from "../../wire/identity.ts";
import { help, KikiCommand } from "../command.ts";
import { serviceUnit, tellServiceManager } from "../service.ts";

/** The rest of a login's variables belong to that login alone. */
const LASTING = /^(KIKI_HOME|PATH|LANG|XDG_CONFIG_HOME|JJ_CONFIG)$/;

export class DaemonInstall extends KikiCommand {
  static override paths = [["daemon", "install"]];
  static override usage = help({
    category: "Upkeep",
    description: "Start the daemon at login, with systemd or launchd.",
    details: "Optional: any kk starts the daemon. Run it again after moving Node or kiki.",
    examples: [["Keep threads in sync from login on", "kk daemon install"]],
  });

  async run() {
    const unit = serviceUnit();
    const lasting = Object.entries(daemonEnvironment(currentHome())).filter(([name]) => LASTING.test(name));
    const env = Object.fromEntries(lasting) as Record<string, string>;
    mkdirSync(dirname(unit.file), { recursive: true });
    writeFileSync(unit.file, unit.text({ command: [process.execPath, ...daemonArguments()], env }));
    await tellServiceManager(unit.enable);
    return { text: `wrote ${unit.file}` };
  }
}
