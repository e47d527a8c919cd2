import type { ThreadOutcome } from "../../../wire/methods/threads.ts";
import type { ThreadKey } from "../../model/thread.ts";
import type { Environment } from "../../ports/run.ts";
import type { World } from "../world.ts";
import type { Remarks } from "./contract.ts";

export async function outcomeOf(
  world: World,
  { repoId, id }: ThreadKey,
  remarks: Remarks,
): Promise<ThreadOutcome> {
  const [thread, { session }] = await Promise.all([
    world.projection.summary({ repoId, id }),
    world.repoDb(repoId).thread(id),
  ]);
  return { thread, address: { socket: session.socket, session: session.name }, ...remarks };
}

/** The popup and the sidebar have only tmux's own environment, so the user's last full one stands in. */
export async function launchEnvironment(world: World, env: Environment): Promise<Environment> {
  const remembered = env.KIKI_BARE_ENV ? await world.coordinator.environment(env.KIKI_SESSION) : null;
  return remembered ? { ...remembered, TMUX: env.TMUX ?? "", TMUX_PANE: env.TMUX_PANE ?? "" } : env;
}
