import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { WAKE_TEXT } from "../../model/agent/texts.ts";
import { KikiError } from "../../model/errors.ts";
import { type Activity, type HookKind, MAIN } from "../../model/hook-events.ts";
import { shellCommand, shellQuote } from "../../model/text.ts";
import type { AgentHandle, Harness, LaunchRequest } from "../../ports/harness.ts";
import { configFolder, inheritTrust, sharedMemory } from "./claude-code-files.ts";
import { contextAnswer, HOOK_TIMEOUT_SECONDS, hookDialect } from "./dialect.ts";
import { type Fields, hasRow, lastLines, parseFields, readFields, text } from "./json.ts";
import { findProgram, noAnswer, refuseFlags, runHeadless } from "./programs.ts";

const INSTALL = "install Claude Code (npm install -g @anthropic-ai/claude-code), or choose another --harness";

const KINDS: Record<string, HookKind> = {
  SessionStart: "session-start",
  UserPromptSubmit: "prompt",
  PreToolUse: "call",
  PostToolBatch: "batch-end",
  PermissionRequest: "permission",
  Stop: "turn-end",
  StopFailure: "turn-failed",
  SubagentStart: "subagent-start",
  SubagentStop: "subagent-end",
  FileChanged: "wake",
};

const HOOK_OPTIONS: Partial<Record<HookKind, object>> = {
  // Otherwise a hook that is killed lets its call run.
  call: { onFailure: "block" },
  wake: { asyncRewake: true, rewakeMessage: "kiki:", rewakeSummary: WAKE_TEXT },
};

const NO_HOOKS = "it turns off the hooks that keep files still under a tool call";
const ELSEWHERE = "the agent would work outside the thread's workspace and pane";
const REFUSED_FLAGS = {
  "--bare": NO_HOOKS,
  "--safe-mode": NO_HOOKS,
  "--settings": "it would replace kiki's hooks (.claude/settings.local.json takes the same settings)",
  ...Object.fromEntries(
    ["--bg", "--background", "--cloud", "--desktop", "--worktree", "-w"].map((flag) => [flag, ELSEWHERE]),
  ),
};
const REFUSED_VARIABLES = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];

/** Set for the tools of a running Claude Code. An agent that inherits them takes itself for that session's child. */
const SESSION_VARIABLES = [
  "CLAUDECODE",
  "CLAUDE_CODE_CHILD_SESSION",
  "CLAUDE_CODE_SESSION_ID",
  "CLAUDE_CODE_ENTRYPOINT",
];

/** `shell` is idle with a background command still running. */
const STATES = new Map<unknown, Activity["state"]>([
  ["idle", "idle"],
  ["shell", "idle"],
  ["busy", "busy"],
  ["waiting", "waiting"],
]);

const QUESTION = /Enter to (confirm|continue)|Select login method|Choose the text style/i;

const INTERRUPTED =
  /"type":"user","message":\{"role":"user","content":\[\{"type":"text","text":"\[Request interrupted by user/;

const WAKE_FILE = "wake";
/** Holds the path of Claude Code's folder of running sessions, since the caller's environment is not kept. */
const SESSIONS_POINTER = "sessions-folder";

async function writeSettings({
  inbox,
  hook: [script = "", ...args],
  briefing,
  env,
  mainCheckout,
}: LaunchRequest): Promise<string> {
  const save = async (name: string, contents: string | object) => {
    await writeFile(join(inbox, name), typeof contents === "string" ? contents : JSON.stringify(contents));
    return join(inbox, name);
  };
  const hook = (command: string, options?: object) => ({
    hooks: [{ type: "command", command, timeout: HOOK_TIMEOUT_SECONDS, ...options }],
  });
  const saying = async (name: string, answer: object) => hook(`cat ${shellQuote(await save(name, answer))}`);
  // Claude Code runs a hook with sh, and starting a second one would double the cost.
  const reporting = (event: string) =>
    `set -- ${shellCommand([...args, event, script])}; . ${shellQuote(script)}`;
  const watchPaths = [await save(WAKE_FILE, "")];
  const watching = (hookEventName: string) =>
    saying(`watch-${hookEventName}.json`, { hookSpecificOutput: { hookEventName, watchPaths } });

  const hooks: Record<string, object[]> = Object.fromEntries(
    Object.entries(KINDS).map(([name, kind]) => [name, [hook(reporting(name), HOOK_OPTIONS[kind])]]),
  );
  hooks.CwdChanged = [await watching("CwdChanged")];
  hooks.SessionStart?.push(await watching("SessionStart"), {
    matcher: "startup|clear|compact",
    ...(await saying("briefing.json", contextAnswer("SessionStart", briefing))),
  });
  await save(SESSIONS_POINTER, join(configFolder(env), "sessions"));
  return save("settings.json", {
    disableAllHooks: false,
    hooks,
    autoMemoryDirectory: sharedMemory(env, mainCheckout),
  });
}

const sessionsFolder = ({ inbox }: AgentHandle) => readFileSync(join(inbox, SESSIONS_POINTER), "utf8");

/** Each run's own file in that folder, which every session on the machine writes to. */
const sessionFiles = new Map<string, string>();

function sessionOf(handle: AgentHandle): Fields | undefined {
  const known = readFields(sessionFiles.get(handle.inbox) ?? "");
  if (known.sessionId === handle.conversation.id) return known;
  const folder = sessionsFolder(handle);
  // A killed run of the same conversation leaves its file behind.
  const launchedMs = statSync(join(handle.inbox, SESSIONS_POINTER)).mtimeMs;
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    const session = name.endsWith(".json") ? readFields(join(folder, name)) : {};
    if (session.sessionId !== handle.conversation.id || Number(session.startedAt) < launchedMs) continue;
    sessionFiles.set(handle.inbox, join(folder, name));
    return session;
  }
}

function activity(handle: AgentHandle): Activity | null {
  const session = sessionOf(handle);
  const state = STATES.get(session?.status);
  const sinceMs = session?.statusUpdatedAt;
  if (!state || typeof sinceMs !== "number") return null;
  // A dialog that opens as a turn is interrupted hides that it is idle.
  const hidden = session?.waitingFor === "dialog open" ? interruption(handle) : null;
  return hidden ?? { state, sinceMs };
}

function interruption({ agent, conversation }: AgentHandle): Activity | null {
  if (agent !== MAIN) return null;
  const line = lastLines(conversation.transcript).findLast((candidate) => INTERRUPTED.test(candidate));
  const sinceMs = Date.parse(String(parseFields(line ?? "").timestamp));
  return Number.isNaN(sinceMs) ? null : { state: "idle", sinceMs };
}

export const claudeCode: Harness = {
  name: "claude-code",
  boundaries: ["after-batch", "before-batch", "turn"],
  localSettings: [".claude/settings.local.json", "CLAUDE.local.md"],

  check(args, env, cwd) {
    refuseFlags("claude", args, REFUSED_FLAGS);
    const variable = REFUSED_VARIABLES.find((name) => /^(1|true|yes|on)$/i.test(env[name]?.trim() ?? ""));
    if (variable)
      throw new KikiError(
        "usage",
        `${variable} is set: ${NO_HOOKS}`,
        `run \`unset ${variable}\`, then try again`,
      );
    findProgram("claude", env, cwd, INSTALL);
  },

  async prepare(request) {
    const { inbox, env, workspace, prompt, resume } = request;
    const argv = [
      findProgram("claude", env, workspace, INSTALL),
      ...request.args,
      "--settings",
      await writeSettings(request),
    ];
    await inheritTrust(env, request.mainCheckout, workspace);
    // A conversation with no prompt was never saved, and resuming it is an error.
    if (resume?.transcript && existsSync(resume.transcript)) argv.push("--resume", resume.id);
    const stdinFile = prompt ? join(inbox, "prompt") : undefined;
    if (stdinFile) await writeFile(stdinFile, prompt ?? "", { mode: 0o600 });
    const inherited = SESSION_VARIABLES.filter((name) => name in env);
    return { argv, env: Object.fromEntries(inherited.map((name) => [name, ""])), stdinFile };
  },

  live: {
    dialect: hookDialect({
      kinds: KINDS,
      answerLimit: 10_000,
      turnField: "prompt_id",
      goOn: (note) => contextAnswer("Stop", note),
    }),
    recordFolder: sessionsFolder,
    activity,
    received: ({ conversation }, note, sinceMs) =>
      hasRow(conversation.transcript, ["hook_additional_context", "tool_result"], note, sinceMs),
    async wake({ inbox }) {
      await writeFile(join(inbox, WAKE_FILE), String(Date.now()));
      return "signalled";
    },
    readScreen: (screen) => (QUESTION.test(screen) ? "question" : null),
  },

  async ask(question, run) {
    findProgram("claude", question.env, question.cwd, INSTALL);
    const args = [
      ...(question.args ?? []),
      ...["--print", "--output-format", "json", "--json-schema", JSON.stringify(question.schema)],
      ...["--tools", question.tools === "none" ? "" : "Read,Grep,Glob"],
      ...["--strict-mcp-config", "--permission-mode", "dontAsk", "--no-session-persistence"],
      ...(question.model ? ["--model", question.model] : []),
    ];
    const env = { CLAUDE_CODE_MAX_RETRIES: "3", ...question.env };
    const { stdout, stderr } = await runHeadless(run, "claude", args, { ...question, env });
    const printed = parseFields(stdout);
    // With the user's `verbose` setting it prints every message, and the result comes last.
    const result: Record<string, unknown> = Array.isArray(printed) ? Object(printed.at(-1)) : printed;
    if (!result.is_error && result.structured_output != null) return result.structured_output;
    throw noAnswer("claude", text(result.result) ?? text(result.subtype) ?? (stderr || stdout));
  },
};
