import { processes } from "../../lib/adapters/processes/index.ts";
import { type Approval, waitingPlanOf } from "../../lib/model/approval.ts";
import { KikiError } from "../../lib/model/errors.ts";
import type { Directory } from "../../lib/model/target.ts";
import { plainText } from "../../lib/model/text.ts";
import { isOpen } from "../../lib/model/thread.ts";
import { approvalStore } from "../../lib/services/approvals.ts";
import type { Handlers } from "../../lib/services/handler.ts";
import type { World } from "../../lib/services/world.ts";
import type { gatewayMethods } from "../../wire/methods/gateway.ts";

type Store = ReturnType<typeof approvalStore>;

/** Asks the user's database and each repo's. A damaged one has nothing to add. */
async function fromEveryStore<Found>(world: World, ask: (store: Store) => Promise<Found>): Promise<Found[]> {
  const repoIds = [null, ...(await world.userDb.repos()).map(({ id }) => id)];
  const answers = await Promise.allSettled(repoIds.map((repoId) => ask(approvalStore(world, repoId))));
  return answers.flatMap((answer) => (answer.status === "fulfilled" ? [answer.value] : []));
}

async function findApproval(world: World, id: string): Promise<Approval> {
  const found = (await fromEveryStore(world, (store) => store.approval(id))).find(Boolean);
  if (!found)
    throw new KikiError("refused", `no plan has the id ${plainText(id)}`, "run `kk approve --list`");
  return found;
}

/** Gives the plan only if it still waits, is the one that was shown, and a person at a terminal confirms it. */
export async function confirmable(
  world: World,
  directory: Directory,
  { id, digest, pid }: { id: string; digest: string; pid: number },
  onFound: (approval: Approval) => void,
): Promise<Approval> {
  const found = await findApproval(world, id);
  onFound(found);
  const refuse = (why: string) =>
    new KikiError("refused", why, `in a terminal of your own, run \`kk approve ${id}\``);
  const approval = await approvalStore(world, found.repoId).usableApproval(id);
  if (approval.digest !== digest) throw refuse("that is not the plan that was shown");

  const system = processes(world.run);
  if (!(await system.inForeground(pid))) throw refuse("only the foreground of a terminal can approve a plan");
  const agentPanes = new Set(directory.threads.filter(isOpen).map(({ session }) => session.agentPanePid));
  if ([pid, ...(await system.ancestors(pid))].some((each) => agentPanes.has(each))) {
    throw refuse("a program that runs under an agent cannot approve a plan");
  }
  return approval;
}

/** `subscribe` and `approval.confirm` are the dispatcher's own. */
type Plain = Omit<typeof gatewayMethods, "subscribe" | "approval.confirm">;

export function gatewayHandlers(stopAfterAnswering: () => void): Handlers<Plain> {
  const status = { pid: process.pid, build: KIKI_BUILD, startedAt: new Date().toISOString() };
  const stop = async () => {
    stopAfterAnswering();
    return status;
  };
  return {
    "daemon.status": async () => status,
    "daemon.stop": stop,
    "daemon.replace": stop,
    "approval.list": async ({ world }) =>
      (await fromEveryStore(world, (store) => store.waitingApprovals())).flat().map(waitingPlanOf),
    async "approval.decline"({ world, args }) {
      const { id, repoId, state } = await findApproval(world, args.id);
      if (state === "waiting") await approvalStore(world, repoId).endApproval(id);
      return null;
    },
  };
}
