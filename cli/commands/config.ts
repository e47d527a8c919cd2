import { editFile } from "../../lib/adapters/editor.ts";
import { unknownKey } from "../../lib/config/layer.ts";
import { refuseBrokenConfig } from "../../lib/config/load.ts";
import { isConfigKey, SETTINGS } from "../../lib/config/schema.ts";
import { tomlValue } from "../../lib/config/toml.ts";
import { KikiError } from "../../lib/model/errors.ts";
import { tildePath } from "../../lib/view/badges.ts";
import { type Line, span } from "../../lib/view/line.ts";
import type { ConfigReport } from "../../wire/methods/admin.ts";
import { flag, help, jsonFlag, Option } from "../command.ts";
import { DaemonCommand } from "../daemon-command.ts";
import { print, printJson, remark, warn } from "../output.ts";

type Value = ConfigReport["values"][number];

const short = (path: string) => tildePath(path, process.env.HOME);
const sourceOf = ({ layer, origin }: Value) => (origin ? `${layer}: ${short(origin)}` : layer);

function valueLine(entry: Value): Line {
  const { key, value, layer } = entry;
  const shown =
    value === null
      ? span("(not set)", "dim")
      : span(tomlValue(value), layer === "default" ? "plain" : "accent");
  return [span(`${key} = `), shown, span(`  # ${sourceOf(entry)}`, "dim")];
}

/** Warns of all that is wrong, and fails on the first error. */
function reportProblems(report: ConfigReport): void {
  for (const { message } of [...report.warnings, ...report.errors.slice(1)]) warn(message);
  refuseBrokenConfig(report);
}

export class ConfigGet extends DaemonCommand {
  static override paths = [["config", "get"]];
  static override usage = help({
    category: "Upkeep",
    description: "Show one setting, and the layer that it came from.",
    examples: [["Who resolves conflicts", "kk config get cascade.on_conflict"]],
  });

  key = Option.String();
  override json = jsonFlag();

  async run() {
    if (!isConfigKey(this.key))
      throw new KikiError("usage", unknownKey(this.key), "`kk config show` lists the keys");
    const report = await this.call("config.show", {});
    reportProblems(report);
    const entries = report.values.filter(({ key }) => key === this.key);
    return { json: entries[0], text: entries.map(valueLine) };
  }
}

export class ConfigShow extends DaemonCommand {
  static override paths = [["config", "show"]];
  static override usage = help({
    category: "Upkeep",
    description: "Show every setting, and the layer that it came from.",
    examples: [["What is not at its default", "kk config show | grep -v '# default'"]],
  });

  override json = jsonFlag();

  async run() {
    const report = await this.call("config.show", {});
    if (this.json) printJson(report.values);
    else print(report.values.map(valueLine));
    reportProblems(report);
  }
}

abstract class ConfigWriter extends DaemonCommand {
  repo = flag("--repo", "Your own file for this repo, instead of your file for all repos.");
  committed = flag("--committed", "The .kiki.toml in this repo's main checkout.");

  protected layer() {
    if (this.repo && this.committed) throw this.usageError("--repo and --committed name different files");
    if (this.committed) return "committed";
    return this.repo ? "repo" : "user";
  }

  protected async save(key: string, value?: string) {
    const { file, changed, ...report } = await this.call("config.set", { key, value, layer: this.layer() });
    for (const { message } of [...report.errors, ...report.warnings]) warn(message);
    const entry = report.values.find((it) => it.key === key);
    if (!entry) return { text: `removed ${key} from ${short(file)}` };
    const { applies } = SETTINGS[entry.key];
    if (value !== undefined && entry.origin !== file)
      warn(`saved in ${short(file)}, but another value is in force`);
    else if (value === undefined && !changed) remark(`${key} was not set in ${short(file)}`);
    else if (applies !== "at once") remark(`takes effect: ${applies}`);
    return { text: [valueLine(entry)] };
  }
}

export class ConfigSet extends ConfigWriter {
  static override paths = [["config", "set"]];
  static override usage = help({
    category: "Upkeep",
    description: "Change a setting.",
    details:
      "Text needs no quotes of its own, and a list is written as in TOML. The file's comments are kept.",
    examples: [
      ["Hold agents on a conflict", "kk config set cascade.on_conflict pause"],
      ["For this repo only", `kk config set --repo workspace.copy '[".env", "certs/*"]'`],
    ],
  });

  key = Option.String();
  value = Option.String();

  run() {
    return this.save(this.key, this.value);
  }
}

export class ConfigUnset extends ConfigWriter {
  static override paths = [["config", "unset"]];
  static override usage = help({
    category: "Upkeep",
    description: "Remove a setting from a file.",
    examples: [["Back to the default theme", "kk config unset ui.theme"]],
  });

  key = Option.String();

  run() {
    return this.save(this.key);
  }
}

export class ConfigEdit extends ConfigWriter {
  static override paths = [["config", "edit"]];
  static override usage = help({
    category: "Upkeep",
    description: "Open a configuration file in your editor, then check it.",
    examples: [["Your settings for this repo", "kk config edit --repo"]],
  });

  async run() {
    const layer = this.layer();
    const { file } = (await this.call("config.show", {})).files.find((it) => it.layer === layer) ?? {};
    if (!file)
      throw new KikiError(
        "failed",
        "this directory is not in a repo that kiki knows",
        "run `kk init` in the repo",
      );
    await editFile(file);
    reportProblems(await this.call("config.show", {}));
  }
}
