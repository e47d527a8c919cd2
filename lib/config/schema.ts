import { type Loudness, NOTIFICATION_KINDS, type NotificationKind } from "../model/notification.ts";
import { flag, name, oneOf, patterns, text, type ValueType, whole, words } from "./values.ts";

type Applies = "at once" | "new threads" | "next overlay" | "next delivery";

export interface Setting<T = unknown> {
  type: ValueType<T>;
  /** null stands for "not set"; the help says what happens then. */
  default: T;
  applies: Applies;
  help: string;
  /** From a committed .kiki.toml, the value needs the user's approval. */
  runsCode?: true;
}

const setting = <T, Default extends T | null>(
  type: ValueType<T>,
  fallback: Default,
  applies: Applies,
  help: string,
): Setting<T | (Default & null)> => ({ type, default: fallback as T, applies, help });

const code = <T>(plain: Setting<T>): Setting<T> => ({ ...plain, runsCode: true });
const harnessArgs = (help: string) => code(setting(words, [], "new threads", help));
const loudness = oneOf("loud", "soft", "silent");
const EVENTS = Object.fromEntries(
  Object.entries(NOTIFICATION_KINDS).map(([event, { loudness: usual, when }]) => [
    `notifications.${event}`,
    setting(loudness, usual, "at once", `When ${when}.`),
  ]),
) as Record<`notifications.${NotificationKind}`, Setting<Loudness>>;

const DAY_SECONDS = 86_400;
const DISPOSABLE = [
  "node_modules",
  "target",
  ".venv",
  "__pycache__",
  ".pytest_cache",
  ".mypy_cache",
  ".ruff_cache",
  ".gradle",
  ".next",
  ".turbo",
  ".DS_Store",
];

// biome-ignore format: one key a line reads as the table that it is
export const SETTINGS = {
  "agent.default_harness": setting(oneOf("claude-code", "codex", "shell"), "claude-code", "new threads", "The harness of a thread made without `--harness`."),
  "agent.args.claude-code": harnessArgs("Arguments for Claude Code."),
  "agent.args.codex": harnessArgs("Arguments for Codex."),
  "agent.args.shell": harnessArgs("The shell harness's program, then its arguments. Empty runs `$SHELL`."),

  "repo.trunk": setting(name, null, "at once", "The main branch. Unset, jj and git are asked."),
  "repo.remote": setting(name, "origin", "at once", "The remote to fetch from and push to."),

  "paths.workspaces_root": setting(name, null, "new threads", "The folder for workspaces. Unset, they go beside the repo. A relative path starts at the repo."),

  "workspace.copy": setting(patterns, null, "new threads", "Ignored files to copy in from the main checkout. Unset: those that `.worktreeinclude` lists, else `.env`, `.env.*` and the harness's local settings."),
  "workspace.setup": code(setting(text, null, "new threads", "A shell command to run in a new workspace before the agent starts.")),
  "workspace.disposable": setting(patterns, DISPOSABLE, "at once", "Untracked files that can be rebuilt, which `kk close` deletes instead of keeping."),

  "cascade.boundary": setting(oneOf("after-batch", "before-batch"), "after-batch", "at once", "Whether files move after a tool batch, or before one at the cost of a model request."),
  "cascade.on_conflict": setting(oneOf("agent", "pause"), "agent", "at once", "Whether the agent resolves a conflict, or is held for a person."),

  "ui.persistent_sidebar": setting(flag, false, "new threads", "Give each thread a sidebar pane."),
  "ui.sidebar_width": setting(whole(16, 200), 32, "new threads", "The sidebar's columns."),
  "ui.sidebar_min_terminal_cols": setting(whole(0, 1000), 100, "new threads", "Skip the sidebar in a narrower terminal."),
  "ui.shell_pane": setting(flag, true, "new threads", "Give each thread a shell pane."),
  "ui.shell_pane_position": setting(oneOf("below", "right"), "below", "new threads", "Where the shell pane goes."),
  "ui.shell_pane_size_pct": setting(whole(5, 95), 25, "new threads", "The shell pane's share of the window."),
  "ui.shell_pane_min_rows": setting(whole(0, 1000), 24, "new threads", "Skip the shell pane in a shorter terminal."),
  "ui.mouse_enabled": setting(flag, true, "next overlay", "Select and scroll with the mouse."),
  "ui.overlay_min_cols": setting(whole(0, 1000), 80, "next overlay", "In a narrower terminal, `kk` prints a list instead of the overlay."),
  "ui.toast_ttl_ms": setting(whole(0, 600_000), 4000, "next overlay", "How long a toast stays."),
  "ui.theme": setting(oneOf("soft-dark", "soft-light", "high-contrast"), "soft-dark", "next overlay", "The colours."),

  "notifications.os_provider": setting(oneOf("auto", "notify-send", "osascript", "tmux", "off"), "auto", "at once", "What shows a notification."),
  ...EVENTS,

  "github.poll_seconds": setting(whole(1, DAY_SECONDS), 60, "at once", "How often open PRs are polled."),

  "autorename.enabled": setting(flag, false, "at once", "Let the harness describe undescribed revisions and name unnamed threads."),
  "autorename.idle_ms": setting(whole(0, DAY_SECONDS * 1000), 60_000, "at once", "How long a thread must be quiet first."),
  "autorename.model": setting(name, null, "at once", "The model to ask. Unset, the harness chooses."),

  "deliver.refine_budget": setting(whole(0, 100), 3, "next delivery", "Rounds that lint failures and review questions share."),
  "deliver.attempts": setting(whole(1, 100), 3, "next delivery", "Tries that an agent has to pass a brief's gate."),
  "deliver.parallel": setting(whole(1, 256), 4, "next delivery", "Briefs in the making at once."),
  "deliver.gate_timeout_seconds": setting(whole(1, DAY_SECONDS), 1800, "next delivery", "A gate's time limit."),
  "deliver.mode": setting(oneOf("staged", "one-shot"), null, "next delivery", "Whether to stop after each stage. Unset: staged in a terminal, else one-shot."),
} satisfies Record<string, Setting>;

export type ConfigKey = keyof typeof SETTINGS;
export const CONFIG_KEYS = Object.keys(SETTINGS) as ConfigKey[];
export const isConfigKey = (key: string): key is ConfigKey => Object.hasOwn(SETTINGS, key);

/** Turns `{ "a.b": T }` into `{ a: { b: T } }`. */
type Nested<Flat> = {
  [Key in keyof Flat & string as Key extends `${infer Head}.${string}`
    ? Head
    : Key]: Key extends `${infer Head}.${string}`
    ? Nested<{ [Inner in keyof Flat as Inner extends `${Head}.${infer Rest}` ? Rest : never]: Flat[Inner] }>
    : Flat[Key];
};

export type Config = Nested<{ [Key in ConfigKey]: (typeof SETTINGS)[Key]["default"] }>;

/** From weakest to strongest. Flags come last, and are each command's own affair. */
export type Layer = "default" | "committed" | "user" | "repo" | "environment";

/** How someone's screen looks is not for a repo to say. */
export const isPersonal = (key: ConfigKey) => key.startsWith("ui.");

export const variableFor = (key: ConfigKey) => `KIKI_${key.toUpperCase().replace(/[.-]/g, "_")}`;

export function valueAt(config: Config, key: ConfigKey): unknown {
  return key.split(".").reduce<unknown>((table, part) => Object(table)[part], config);
}

export function configFrom(value: (key: ConfigKey) => unknown): Config {
  const config: Record<string, unknown> = {};
  for (const key of CONFIG_KEYS) {
    const parts = key.split(".");
    let table = config;
    for (const part of parts.slice(0, -1)) {
      table[part] ??= {};
      table = table[part] as typeof table;
    }
    table[parts.at(-1) ?? ""] = value(key);
  }
  return config as Config;
}
