import { checkoutOperation, noteCheckout, opHeads } from "./repo-files.ts";
import { type Jj, JjError } from "./runner.ts";
import { diffTree } from "./trees.ts";
import { readHead } from "./view.ts";

// jj can refuse to run in a workspace whose head has the very files that it left there: when only the labels of a
// conflict have changed, or when its search of a log with merges misses that the workspace's last operation lies
// behind the present one. Its only cure is update-stale, which takes edits off the disk.

/** Names the present operation as the workspace's last, if its head has the same files at both. */
async function catchUp(jj: Jj, workspaceName: string): Promise<boolean> {
  const last = checkoutOperation(jj.directory);
  const [present, another] = opHeads(jj.directory);
  if (!last || !present || another) return false;
  const [then, now] = await Promise.all([last, present].map((id) => readHead(jj, id, workspaceName)));
  if (!then || !now || (await diffTree(jj, present, then.commit, now.commit)).length > 0) return false;
  if (checkoutOperation(jj.directory) === last) noteCheckout(jj.directory, present);
  return true;
}

/** A workspace's jj that gets past that refusal. */
export function pastFalseStaleness(jj: Jj, workspaceName: string): Jj {
  return {
    ...jj,
    withFiles: (...call) =>
      jj.withFiles(...call).catch(async (error) => {
        if (!(error instanceof JjError && error.isStale && (await catchUp(jj, workspaceName)))) throw error;
        return jj.withFiles(...call);
      }),
  };
}
