import { createHash } from "node:crypto";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parse as parseToml } from "smol-toml";
import { WAKE_TEXT } from "../../model/agent/texts.ts";
import { KikiError } from "../../model/errors.ts";
import type { Activity, HookKind } from "../../model/hook-events.ts";
import { shellCommand, shellQuote } from "../../model/text.ts";
import type { AgentHandle, Harness, LaunchRequest } from "../../ports/harness.ts";
import type { Environment } from "../../ports/run.ts";
import { contextAnswer, HOOK_TIMEOUT_SECONDS, hookDialect } from "./dialect.ts";
import { type Fields, fields, hasRow, lastLines, parseFields, readFields, text } from "./json.ts";
import { findProgram, homeOf, noAnswer, refuseFlags, runHeadless } from "./programs.ts";

const INSTALL = "install Codex (npm install -g @openai/codex), or choose another --harness";

const KINDS: Record<string, HookKind> = {
  SessionStart: "session-start",
  UserPromptSubmit: "prompt",
  PreToolUse: "call",
  PostToolUse: "call-end",
  PermissionRequest: "permission",
  Stop: "turn-end",
  Interrupt: "interrupted",
  SubagentStart: "subagent-start",
  SubagentStop: "subagent-end",
};

const ELSEWHERE = "the agent would work outside the thread's workspace";
const REFUSED_FLAGS = Object.fromEntries(
  ["--cloud", "--remote", "--worktree", "--cd", "-C"].map((flag) => [flag, ELSEWHERE]),
);

/** Codex cuts this hook's limit to 3 s, and the hash covers the value that it ends up with. */
const INTERRUPT_TIMEOUT_SECONDS = 3;
/** Codex reads a first prompt only from an argument, and Linux refuses one over 128 KiB. */
const LONGEST_PROMPT_BYTES = 100_000;
const RECORD_TAIL_BYTES = 1 << 16;
const QUEUE_TIMEOUT_MS = 20_000;
/** What `codex queue` needs, since the caller's environment is not kept. It holds only paths. */
const QUEUE_FILE = "queue.json";

const codexHome = (env: Environment) => env.CODEX_HOME || join(homeOf(env), ".codex");

/** An inline TOML value. JSON spells its strings, numbers and booleans the same way. */
function toml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(toml).join(",")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  return `{${Object.entries(fields(value))
    .map(([key, item]) => `${JSON.stringify(key)}=${toml(item)}`)
    .join(",")}}`;
}

/** Codex runs a hook only if it is given the hash of the hook's own description, as JSON with sorted keys. */
function trustedHooks(hookCommand: string, briefingFile: string): object {
  const events: Record<string, object[]> = {};
  const state: Record<string, object> = {};
  const add = (name: string, command: string, matcher?: object) => {
    const label = name.replace(/\B[A-Z]/g, "_$&").toLowerCase();
    const timeout = name === "Interrupt" ? INTERRUPT_TIMEOUT_SECONDS : HOOK_TIMEOUT_SECONDS;
    const group = { hooks: [{ async: false, command, timeout, type: "command" }], ...matcher };
    const hash = createHash("sha256").update(JSON.stringify({ event_name: label, ...group }));
    const earlier = events[name] ?? [];
    state[`/<session-flags>/config.toml:${label}:${earlier.length}:0`] = {
      trusted_hash: `sha256:${hash.digest("hex")}`,
    };
    events[name] = [...earlier, group];
  };
  for (const name of Object.keys(KINDS)) add(name, `${hookCommand} ${name}`);
  add("SessionStart", `cat ${shellQuote(briefingFile)}`, { matcher: "startup|clear|compact" });
  return { ...events, state };
}

function userConfig(env: Environment): Fields {
  try {
    return parseToml(readFileSync(join(codexHome(env), "config.toml"), "utf8"));
  } catch {
    return {};
  }
}

/** The main checkout's trust, and the folders that jj writes to from inside Codex's sandbox. */
function overrides({ env, workspace, mainCheckout }: LaunchRequest): string[] {
  const config = userConfig(env);
  const isTrusted = fields(fields(config.projects)[realpathSync(mainCheckout)]).trust_level === "trusted";
  const trust = { [realpathSync(workspace)]: { trust_level: "trusted" } };
  const folders = [".jj/repo", ".git/objects", ".git/refs"].map((folder) => resolve(mainCheckout, folder));
  // Not --add-dir, with which Codex refuses to start in its read-only mode.
  const roots = [
    fields(config.sandbox_workspace_write).writable_roots ?? [],
    folders.filter(existsSync),
  ].flat();
  return [
    `sandbox_workspace_write.writable_roots=${toml(roots)}`,
    ...(isTrusted ? [`projects=${toml(trust)}`] : []),
  ];
}

async function promptArgument({ inbox, prompt = "" }: LaunchRequest): Promise<string> {
  if (Buffer.byteLength(prompt) <= LONGEST_PROMPT_BYTES && !prompt.includes("\0")) return prompt;
  await writeFile(join(inbox, "prompt"), prompt, { mode: 0o600 });
  return `My request is in the file ${join(inbox, "prompt")}. Read all of it first, then carry it out.`;
}

function activity({ conversation }: AgentHandle): Activity | null {
  const line = lastLines(conversation.transcript, RECORD_TAIL_BYTES).findLast((candidate) =>
    /^.{0,200}"payload":\{"type":"(task_started|task_complete|turn_aborted)"/.test(candidate),
  );
  const row = parseFields(line ?? "");
  const { type, error } = fields(row.payload);
  const sinceMs = Date.parse(String(row.timestamp));
  // It records nothing while it asks for permission, so a turn that has started may or may not be busy.
  if (Number.isNaN(sinceMs) || type === "task_started") return null;
  return {
    state: "idle",
    sinceMs,
    error: text(fields(error).message)?.slice(0, 200),
  };
}

export const codex: Harness = {
  name: "codex",
  // Its calls run in parallel, and nothing marks the end of a batch.
  boundaries: ["turn"],
  localSettings: [".codex/config.toml", "AGENTS.override.md"],

  check(args, env, cwd) {
    refuseFlags("codex", args, REFUSED_FLAGS);
    if (/(--disable[ =]|(^| |-c|--config=)(features\.)?)hooks\b/.test(args.join(" "))) {
      const cause =
        "codex cannot run in a thread with an argument that sets or disables hooks: kiki needs its own";
      throw new KikiError(
        "usage",
        cause,
        "put your hooks in ~/.codex/config.toml, where they run beside kiki's",
      );
    }
    findProgram("codex", env, cwd, INSTALL);
  },

  async prepare(request) {
    const { inbox, env, workspace, resume } = request;
    const program = findProgram("codex", env, workspace, INSTALL);
    const briefingFile = join(inbox, "briefing.json");
    await writeFile(briefingFile, JSON.stringify(contextAnswer("SessionStart", request.briefing)));
    const queueEnv = {
      PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
      HOME: homeOf(env),
      CODEX_HOME: codexHome(env),
    };
    await writeFile(join(inbox, QUEUE_FILE), JSON.stringify({ program, env: queueEnv }));

    const resumed = resume?.transcript && existsSync(resume.transcript) ? [resume.id] : [];
    const argv = [
      program,
      ...(resumed.length > 0 ? ["resume"] : []),
      ...overrides(request).flatMap((setting) => ["-c", setting]),
      ...request.args,
      ...[
        "--no-daemon",
        "--enable",
        "hooks",
        "-c",
        `hooks=${toml(trustedHooks(shellCommand(request.hook), briefingFile))}`,
      ],
      ...["--", ...resumed, ...(request.prompt ? [await promptArgument(request)] : [])],
    ];
    return { argv, env: {} };
  },

  live: {
    dialect: hookDialect({
      kinds: KINDS,
      answerLimit: 4000,
      turnField: "turn_id",
      goOn: (reason) => ({ decision: "block", reason }),
    }),
    recordFolder: ({ conversation }) => conversation.transcript && dirname(conversation.transcript),
    activity,
    received: ({ conversation }, note, sinceMs) =>
      hasRow(conversation.transcript, ["response_item"], note, sinceMs),

    async wake({ inbox, conversation }, run) {
      const { program, env } = readFields(join(inbox, QUEUE_FILE));
      const args = ["queue", "--thread", conversation.id, "--message", WAKE_TEXT];
      const result = await run(String(program), args, {
        env: env as Environment,
        cwd: inbox,
        timeoutMs: QUEUE_TIMEOUT_MS,
      });
      if (result.code !== 0) throw noAnswer("codex", result.stderr);
      return "queued";
    },

    // SessionStart fires only with the first prompt.
    readScreen: (screen) =>
      /^\s*› \d\. /m.test(screen) || /^> \d\. /m.test(screen)
        ? "question"
        : /^› /m.test(screen)
          ? "ready"
          : null,
  },

  async ask(question, run) {
    findProgram("codex", question.env, question.cwd, INSTALL);
    const scratch = await mkdtemp(join(tmpdir(), "kiki-codex-"));
    try {
      const [schemaFile, answerFile] = [join(scratch, "schema.json"), join(scratch, "answer.json")];
      await writeFile(schemaFile, JSON.stringify(question.schema));
      const args = [
        ...[
          "exec",
          ...(question.args ?? []),
          "--skip-git-repo-check",
          "--ephemeral",
          "--sandbox",
          "read-only",
        ],
        ...["--color", "never", "--output-schema", schemaFile, "--output-last-message", answerFile],
        ...(question.model ? ["--model", question.model] : []),
        "-",
      ];
      const { code, stderr } = await runHeadless(run, "codex", args, question);
      if (code !== 0) throw noAnswer("codex", stderr);
      const answer = await readFile(answerFile, "utf8").catch(() => "");
      try {
        return JSON.parse(answer);
      } catch {
        throw noAnswer("codex", answer && `it wrote text that is not JSON: ${answer.slice(0, 200)}`);
      }
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  },
};
