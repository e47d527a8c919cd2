import { symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "./box.ts";
import { HARNESS_BIN, setUpClaudeCode, setUpCodex } from "./harnesses.ts";
import { type ScriptedModel, startModel } from "./model.ts";

export { type ModelRequest, type Reply, type Script, type ScriptedModel, sh } from "./model.ts";

export interface AgentOptions {
  /** Folders that the user has told both harnesses to trust. */
  trusted?: { path: string }[];
  /** Merged over ~/.claude/settings.json. */
  claude?: object;
  /** Merged over ~/.codex/config.toml. */
  codex?: object;
}

/** Gives the sandbox's user the real Claude Code and Codex, both logged in to one scripted model. */
export async function installAgents(box: Sandbox, options: AgentOptions = {}): Promise<ScriptedModel> {
  const model = await startModel();
  box.defer(() => model.close());
  const user = { home: box.home, model, trusted: options.trusted?.map((folder) => folder.path) };
  Object.assign(
    box.env,
    setUpClaudeCode({ ...user, settings: options.claude }),
    setUpCodex({ ...user, settings: options.codex }),
  );
  for (const name of ["claude", "codex"]) symlinkSync(join(HARNESS_BIN, name), join(box.bin, name));
  return model;
}

/** A shell command that blocks until the test lets it end, so that a tool call stays in flight. */
export function gate(box: Sandbox, name = "gate") {
  const [entered, opened] = [`${box.root}/${name}.entered`, `${box.root}/${name}.open`];
  return {
    command: `touch ${entered}; until [ -e ${opened} ]; do sleep 0.05; done`,
    isEntered: () => box.exists(entered),
    open: () => box.write(opened, ""),
  };
}
