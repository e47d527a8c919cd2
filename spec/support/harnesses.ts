import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "smol-toml";
import type { ScriptedModel } from "./model.ts";

/** Holds the tests' own `claude` and `codex`. Put it first on the sandbox's PATH. */
export const HARNESS_BIN = fileURLToPath(
  new URL("../../.tools/harnesses/node_modules/.bin", import.meta.url),
);

const MADE_UP_KEY = "sk-ant-made-up-key-for-a-scripted-model";

export interface HarnessSetup {
  home: string;
  model: ScriptedModel;
  /** Folders whose trust dialog has been answered. */
  trusted?: string[];
  /** Merged over the user's settings. */
  settings?: object;
}

function requireProgram(name: string): void {
  if (!existsSync(join(HARNESS_BIN, name)))
    throw new Error(`${name} is not in ${HARNESS_BIN}: run \`npm test\` once`);
}

/** Makes `home` that of a logged-in Claude Code user, and returns the variables that it needs. */
export function setUpClaudeCode({
  home,
  model,
  trusted = [],
  settings,
}: HarnessSetup): Record<string, string> {
  requireProgram("claude");
  mkdirSync(join(home, ".claude"), { recursive: true });
  const state = {
    hasCompletedOnboarding: true,
    // Or a dialog opens after the first turn, and takes the keys that a test types.
    hasSeenAutoDefaultNudge: true,
    customApiKeyResponses: { approved: [MADE_UP_KEY.slice(-20)], rejected: [] },
    projects: Object.fromEntries(
      trusted.map((path) => [realpathSync(path), { hasTrustDialogAccepted: true }]),
    ),
  };
  const permissions = { defaultMode: "default", allow: ["Bash", "Read", "Edit", "Write", "Agent"] };
  writeFileSync(join(home, ".claude.json"), JSON.stringify(state));
  writeFileSync(join(home, ".claude/settings.json"), JSON.stringify({ permissions, ...settings }));
  return {
    ANTHROPIC_API_KEY: MADE_UP_KEY,
    ANTHROPIC_BASE_URL: model.url,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: "false",
  };
}

/** The same for Codex. Its sandbox is off, since it cannot start inside every container. */
export function setUpCodex({ home, model, trusted = [], settings }: HarnessSetup): Record<string, string> {
  requireProgram("codex");
  mkdirSync(join(home, ".codex"), { recursive: true });
  const config = {
    model: "scripted",
    model_provider: "scripted",
    approval_policy: "never",
    sandbox_mode: "danger-full-access",
    check_for_update_on_startup: false,
    analytics: { enabled: false },
    features: { plugins: false, apps: false },
    model_providers: {
      scripted: {
        name: "scripted",
        base_url: `${model.url}/v1`,
        env_key: "SCRIPTED_MODEL_KEY",
        wire_api: "responses",
        request_max_retries: 0,
        stream_max_retries: 0,
      },
    },
    projects: Object.fromEntries(trusted.map((path) => [realpathSync(path), { trust_level: "trusted" }])),
    ...settings,
  };
  writeFileSync(join(home, ".codex/config.toml"), stringify(config));
  return { SCRIPTED_MODEL_KEY: "made-up" };
}
