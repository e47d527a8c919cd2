import type { AdminMethods, ConfigReport } from "../../../wire/methods/admin.ts";
import { type ConfigPlace, configFiles, loadConfig } from "../../config/load.ts";
import { saveSetting } from "../../config/save.ts";
import { CONFIG_KEYS, valueAt, variableFor } from "../../config/schema.ts";
import { KikiError } from "../../model/errors.ts";
import type { Call } from "../handler.ts";

type ConfigCall = Pick<Call<AdminMethods["config.show"]>, "world" | "repo" | "env">;

const placeOf = ({ world, repo, env }: ConfigCall): ConfigPlace => ({
  home: world.home,
  repo: repo ?? undefined,
  env,
});

export async function showConfig(call: ConfigCall): Promise<ConfigReport> {
  const { config, sources, warnings, errors } = loadConfig(placeOf(call));
  const files = configFiles(placeOf(call));
  const values = CONFIG_KEYS.map((key) => {
    const layer = sources[key];
    const origin = layer === "environment" ? variableFor(key) : files.find((it) => it.layer === layer)?.file;
    return { key, value: valueAt(config, key), layer, origin: origin ?? null };
  });
  return { values, files, warnings, errors };
}

export async function setConfig(call: Call<AdminMethods["config.set"]>) {
  const { key, value, layer } = call.args;
  const target = configFiles(placeOf(call)).find((it) => it.layer === layer);
  if (!target)
    throw new KikiError(
      "failed",
      "this directory is not in a repo that kiki knows",
      "run `kk init` in the repo",
    );
  const changed = saveSetting(target, key, value);
  return { ...(await showConfig(call)), file: target.file, changed };
}
