import { foldInto, liftIntoHead } from "../../adapters/jj/briefs.ts";
import { byChange, describe } from "../../adapters/jj/rewrites.ts";
import { jjIn } from "../../adapters/jj/runner.ts";
import { KikiError } from "../../model/errors.ts";
import { type Commit, commitsBetween, headOf } from "../../model/repo-view.ts";
import { firstLine } from "../../model/text.ts";
import type { ThreadContext } from "../controller-contract.ts";
import { withLock } from "../with-lock.ts";
import type { DeliverPart, SealRequest } from "./contract.ts";

export function deliverPart(context: ThreadContext): DeliverPart {
  const { world, repo } = context;

  // An attempt that failed its gate must not reach the target's history, hence the one commit.
  async function sealBrief({ below, message, litter }: SealRequest): Promise<Commit | null> {
    await context.parts.cascade.steps.recordEdits({ seal: true });
    const thread = await context.thread();
    const jj = jjIn(world.run, thread.workspace, "deliver");
    const ownCommits = async () => {
      const view = await world.watcher.view(repo.id);
      const head = headOf(view, thread.workspaceName);
      return head ? commitsBetween(view, below, head.commit).slice(1) : [];
    };
    return withLock(world, repo.id, "write", async () => {
      const own = await ownCommits();
      const lowest = own.at(-1);
      if (!lowest) return null;
      if (own.some(({ parents, divergent }) => parents.length > 1 || divergent)) {
        const hint = `make them one in ${thread.workspace}`;
        throw new KikiError("failed", `the commits of ${thread.name} are not one straight chain`, hint);
      }
      const above = own.slice(0, -1).map(({ commit }) => commit);
      if (above.length > 0) await foldInto(jj, lowest.change, above);
      if (litter.length > 0) await liftIntoHead(jj, lowest.change, litter);
      if (lowest.subject !== firstLine(message)) await describe(jj, byChange(lowest.change), message);
      return (await ownCommits())[0] ?? null;
    });
  }

  return { steps: { sealBrief: (request) => context.step(() => sealBrief(request)) } };
}
