// The steps that bring a checked-out workspace to life. Create, reopen and repair share them.
import { join } from "node:path";
import { issueCredential, revokeCredential } from "../adapters/credentials.ts";
import { type CopyList, copyInto } from "../adapters/workspace/copy.ts";
import { gaps } from "../adapters/workspace/git-files.ts";
import { inodeOf } from "../adapters/workspace/inspect.ts";
import { contentHash } from "../adapters/workspace/scan.ts";
import { KikiError } from "../model/errors.ts";
import { counted } from "../model/text.ts";
import { refuseUnapprovedCode } from "../services/threads/committed-code.ts";
import { findPrivateFiles, ignoresOf } from "../services/threads/furnish.ts";
import type { Scope } from "../services/threads/scope.ts";
import type { SagaStep } from "./runner.ts";

const LAST_LINES = 12;
const MAX_NAMED = 5;

export function someOf(names: string[]): string {
  const rest = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
  return names.slice(0, MAX_NAMED).join(", ") + rest;
}

async function failureOnScreen({ session }: Scope, what: string, hint: string): Promise<KikiError> {
  return new KikiError("failed", [what, ...(await session.lastLines(LAST_LINES))].join("\n"), hint);
}

export async function listPrivateFiles(scope: Scope): Promise<CopyList> {
  const { world, repo, thread } = scope.context;
  return findPrivateFiles(world, repo, scope.loaded.config, (await thread()).harness, scope.needEnv());
}

export async function furnish(scope: Scope, wanted: CopyList): Promise<void> {
  const { world, repo, db } = scope.context;
  const { id, workspace } = await scope.context.thread();
  const { paths, skipped } = await copyInto(
    ignoresOf(world, repo, scope.needEnv()),
    repo.root,
    workspace,
    wanted,
  );
  const copies = Object.fromEntries(paths.map((path) => [path, contentHash(join(workspace, path))]));
  const earlier = (await db.workspaceRecord(id)).copies;
  await db.patchWorkspaceRecord(id, { copies: { ...earlier, ...copies }, inode: inodeOf(workspace) });
  if (paths.length > 0) scope.remarks.notes.push(`copied ${someOf(paths)}`);
  for (const why of new Set(skipped.map((each) => each.why))) {
    const names = skipped.filter((each) => each.why === why).map(({ path }) => path);
    scope.remarks.warnings.push(
      `skipped ${names.length > 1 ? `${counted(names.length, "file")}, ` : ""}${someOf(names)}: ${why}`,
    );
  }
  scope.remarks.warnings.push(...gaps(workspace));
}

export async function runSetup(scope: Scope): Promise<void> {
  const command = scope.loaded.config.workspace.setup;
  if (!command) return;
  await refuseUnapprovedCode(scope.context.world, scope.context.repo, scope.loaded);
  scope.progress("running workspace.setup");
  const code = await scope.session.runInView(command, scope.needEnv(), (line) =>
    scope.progress(`workspace.setup: ${line}`),
  );
  if (code === 0) return;
  throw await failureOnScreen(
    scope,
    `workspace.setup failed with status ${code}`,
    "mend it (`kk config get workspace.setup` shows where it is set), then run the command again",
  );
}

export async function awaitAgent(scope: Scope): Promise<void> {
  const { harness, name } = await scope.context.thread();
  const outcome = await scope.context.parts.agent.awaitReady();
  if (outcome === "blocked")
    scope.remarks.warnings.push(`${harness} is waiting for an answer in ${name}'s session`);
  if (typeof outcome === "string") return;
  throw await failureOnScreen(
    scope,
    `${harness} exited at once, with status ${outcome.exited}`,
    "mend that, then run the command again",
  );
}

export interface StartUp {
  agent: "new" | "resumed" | "later";
}

export const startUpSteps = <State extends StartUp>(): SagaStep<Scope, State>[] => [
  {
    name: "credential",
    run: async ({ context }) => issueCredential(context.world.home, await context.thread()),
    undo: async ({ context }) => revokeCredential(context.world.home, await context.thread()),
  },
  {
    name: "setup",
    yields: true,
    async run(scope) {
      scope.needEnv();
      await runSetup(scope);
    },
  },
  {
    name: "launch",
    progress: "starting the agent",
    async run(scope, { agent }) {
      if (agent === "later") return scope.context.parts.agent.gone();
      if (!scope.by.env && (await scope.session.isProgramRunning())) return;
      await scope.context.parts.agent.launch({
        env: scope.needEnv(),
        prompt: scope.prompt,
        resume: agent === "resumed",
      });
    },
  },
  {
    name: "ready",
    yields: true,
    async run(scope, { agent }) {
      if (agent !== "later") await awaitAgent(scope);
    },
  },
];
