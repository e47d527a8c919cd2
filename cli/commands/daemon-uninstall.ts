import { existsSync, rmSync } from "node:fs";
import { help, KikiCommand } from "../command.ts";
import { serviceUnit, tellServiceManager } from "../service.ts";

export class DaemonUninstall extends KikiCommand {
  static override paths = [["daemon", "uninstall"]];
  static override usage = help({
    category: "Upkeep",
    description: "Stop starting the daemon at login.",
    examples: [["Remove the systemd unit or launchd agent", "kk daemon uninstall"]],
  });

  async run() {
    const { file, disable } = serviceUnit();
    if (!existsSync(file)) return { text: `not installed: there is no ${file}` };
    await tellServiceManager(disable);
    rmSync(file);
    return { text: `removed ${file}` };
  }
}
