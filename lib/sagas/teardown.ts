// The steps that take a thread's session and directory away. Close and destroy share them.
import { revokeCredential } from "../adapters/credentials.ts";
import { type ErrorData, KikiError } from "../model/errors.ts";
import { headOf } from "../model/repo-view.ts";
import type { Lifecycle } from "../model/summary.ts";
import { shellQuote } from "../model/text.ts";
import { isWithin } from "../model/threads/survey.ts";
import { together } from "../model/together.ts";
import type { Teardown } from "../services/threads/contract.ts";
import { keepFiles, recheck, removeDirectory } from "../services/threads/directory.ts";
import { ignoresOf } from "../services/threads/furnish.ts";
import type { Scope } from "../services/threads/scope.ts";
import type { SagaStep } from "./runner.ts";
import { someOf } from "./start-up.ts";

export interface TeardownState {
  teardown: Teardown;
  /** What to go back to if the check fails. */
  before: Lifecycle;
}

const familyOf = async ({ session, by }: Scope) => session.family(await session.find(), by.pid);

async function refuseChanged({ context }: Scope, why: string, first = ""): Promise<never> {
  const { name } = await context.thread();
  throw new KikiError(
    "failed",
    `${why}, so ${name} was left as it is`,
    `${first}run the command again for a new plan`,
  );
}

async function freezeAndCheck(scope: Scope, teardown: Teardown): Promise<void> {
  const { processes } = scope.session;
  const { workspace } = await scope.context.thread();
  const family = await familyOf(scope);
  await processes.freeze(family);
  if (teardown.directory === "leave") return;
  const [found, writers] = await Promise.all([
    teardown.directory === "sort" ? recheck(scope, workspace, teardown) : null,
    processes.writers(workspace),
  ]);
  if (found && found.fingerprint !== teardown.fingerprints.all) {
    const { written } = found;
    await refuseChanged(
      scope,
      `${written.length > 0 ? someOf(written) : "the workspace"} changed after the plan was made`,
    );
  }
  if (writers.length === 0) return;
  const callers = family.caller ? [family.caller, ...(await processes.ancestors(family.caller))] : [];
  const inside = [
    ...family.roots,
    ...callers,
    ...(await processes.members({ ...family, caller: undefined })).map(({ pid }) => pid),
  ];
  const outsider = writers.find(({ pid }) => !inside.includes(pid));
  if (outsider)
    await refuseChanged(
      scope,
      `${outsider.command} (pid ${outsider.pid}) has ${outsider.path} open for writing`,
      "quit it, then ",
    );
}

export const freezeStep = <State extends TeardownState>(): SagaStep<Scope, State> => ({
  name: "freeze",
  progress: "freezing the session",
  async run(scope, { teardown, before }) {
    if (before === "Closed" || before === "Destroyed") return;
    const thread = await scope.context.db.patchThread(scope.context.threadId, {
      lifecycle: "ClosePreflight",
    });
    await freezeAndCheck(scope, teardown);
    // A rewrite from below changes the commit and no file. Only another change is another head.
    if (
      teardown.directory === "sort" &&
      headOf(await scope.view(), thread.workspaceName)?.change !== teardown.head?.change
    ) {
      await refuseChanged(scope, "its head moved after the plan was made");
    }
  },
  async undo(scope, { before }) {
    await scope.session.processes.thaw(await familyOf(scope));
    await scope.context.db.patchThread(scope.context.threadId, { lifecycle: before });
  },
});

/** Those of the kept files that are ignored, so that a reopen can tell if they no longer would be. */
async function ignoredAmong({ context, by }: Scope, kept: string[]): Promise<string[]> {
  if (kept.length === 0) return [];
  const { workspace } = await context.thread();
  const listed = await ignoresOf(
    context.world,
    context.repo,
    by.env ?? (process.env as Record<string, string>),
  ).list(workspace);
  const entries = new Set(kept);
  // git also lists a folder that is not ignored itself, just before its contents, if all of those are.
  return listed
    .filter((path, at) => !(path.endsWith("/") && listed[at + 1]?.startsWith(path)))
    .filter((path) => isWithin(path.replace(/\/$/, ""), entries));
}

/** `forget` takes the thread out of jj. */
export const removalSteps = <State extends TeardownState>(
  verb: string,
  forget: (scope: Scope, state: State) => Promise<void>,
): SagaStep<Scope, State>[] => [
  {
    name: "end-session",
    progress: "ending the session",
    async run(scope, state) {
      const { teardown } = state;
      const { context, session, by } = scope;
      const thread = await context.thread();
      const [ignored] = await together([
        ignoredAmong(scope, teardown.kept),
        session.end(`kiki: ${verb} ${thread.name}`, by.pid),
        forget(scope, state),
      ]);
      await context.parts.agent.gone();
      revokeCredential(context.world.home, thread);
      await context.db.voidApprovalsOf(thread.id);
      await context.world.coordinator.rememberEnvironment(thread.id, null);
      if (teardown.kept.length === 0) return;
      await context.db.patchWorkspaceRecord(thread.id, { recovery: teardown.recovery, ignored });
    },
  },
  {
    name: "keep-files",
    progress: "moving untracked files to recovery",
    run: (scope, { teardown }) => keepFiles(scope, teardown.kept, teardown.recovery),
  },
  {
    name: "remove-directory",
    progress: "removing the directory",
    async run(scope, { teardown }) {
      if (teardown.directory === "leave") return;
      await removeDirectory(scope, teardown.directory === "sort" ? teardown : null, teardown.recovery);
    },
  },
];

export async function markFailed(scope: Scope, lifecycle: Lifecycle, failure: ErrorData): Promise<void> {
  const thread = await scope.context.db.findThread(scope.context.threadId);
  if (!thread) return;
  const error = { ...failure, hint: `mend that, then run \`kk repair ${shellQuote(thread.name)}\`` };
  await scope.context.db.patchThread(thread.id, { lifecycle, error, faults: [] });
  await scope.session.processes.thaw(await familyOf(scope));
}
