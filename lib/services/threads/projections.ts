import { issueCredential } from "../../adapters/credentials.ts";
import { harnessNamed } from "../../adapters/harnesses/index.ts";
import { inspectDirectory } from "../../adapters/workspace/inspect.ts";
import { KikiError } from "../../model/errors.ts";
import { shellQuote } from "../../model/text.ts";
import { isLive, type Thread } from "../../model/thread.ts";
import { agreesWith, describeFault, diagnose, faultError } from "../../model/threads/faults.ts";
import { awaitAgent } from "../../sagas/start-up.ts";
import { hasRepo } from "./directory.ts";
import type { Scope } from "./scope.ts";

/** These move a bookmark, and its checkpoint only a moment later. */
const MOVES_BOOKMARKS = ["publish", "remote-update", "take-in"];

/** Records what disagrees, and makes the mends that have only one possible result. */
export function checkProjections(scope: Scope): Promise<void> {
  const { db, repo, threadId, parts } = scope.context;
  return scope.context.step(async () => {
    const known = await db.findThread(threadId);
    if (!known || !isLive(known) || !hasRepo(scope)) return;
    const session = await scope.session.find();
    if (!session?.panes.some(({ role, pid }) => role === "agent" && pid)) await parts.agent.gone();
    const isUnsettled = (await db.journals()).some(({ saga }) => MOVES_BOOKMARKS.includes(saga));
    const [view, thread, { inode }] = await Promise.all([
      scope.view(),
      db.thread(threadId),
      db.workspaceRecord(threadId),
    ]);
    const found = diagnose(thread, {
      view,
      inode,
      directory: inspectDirectory(repo.root, thread),
      hasSession: session !== null,
    });
    const faults = found.faults.filter(
      (each) => !isUnsettled || !each.startsWith("Bookmark") || thread.faults.includes(each),
    );
    if (agreesWith(thread, { ...found, faults })) return;
    const lifecycle = faults.length > 0 ? "ProjectionDiverged" : "Active";
    await db.patchThread(threadId, { ...found.mends, lifecycle, faults, error: faultError(thread, faults) });
  });
}

export function refuseUnlessLive(thread: Thread): void {
  const name = shellQuote(thread.name);
  if (thread.lifecycle === "Closed")
    throw new KikiError("failed", `${thread.name} is closed`, `run \`kk reopen ${name}\``);
  if (thread.lifecycle === "Destroyed")
    throw new KikiError("failed", `${thread.name} was destroyed`, "run `kk ls`");
  if (!isLive(thread))
    throw new KikiError("needs-person", `${thread.name} is ${thread.lifecycle}`, `run \`kk repair ${name}\``);
}

/** Starts again whichever of the session, its panes and its agent are gone. */
export async function revive(scope: Scope): Promise<void> {
  const { context, session, remarks } = scope;
  const { world, repo, parts } = context;
  const env = scope.needEnv();
  const launched = await context.step(async () => {
    const thread = await context.thread();
    refuseUnlessLive(thread);
    if (!inspectDirectory(repo.root, thread).found) {
      throw new KikiError(
        "needs-person",
        describeFault(thread, "WorkspaceDirectoryMissing"),
        `run \`kk repair ${shellQuote(thread.name)}\``,
      );
    }
    const { restarted, warnings } = await session.restore(env, scope.by.terminal);
    remarks.warnings.push(...warnings);
    if (restarted) remarks.notes.push("its session was gone, and has been started again");
    if (restarted || thread.faults.length > 0) await checkProjections(scope);
    if (!restarted && (await session.isProgramRunning())) return false;
    if (restarted) await parts.agent.gone();
    harnessNamed(thread.harness).check(thread.harnessArgs, env, thread.workspace);
    scope.progress("resuming the agent");
    issueCredential(world.home, thread);
    await world.coordinator.rememberEnvironment(thread.id, env);
    await parts.agent.launch({ env, resume: true });
    return true;
  });
  if (launched) await awaitAgent(scope);
}
