import { enterSession } from "../cli/enter.ts";
import type { Listing } from "../wire/methods/summaries.ts";
import { Link } from "./link.ts";
import { programFor } from "./open.ts";
import { Tasks } from "./tasks.ts";
import { drawSidebar } from "./views/sidebar.ts";
import { tmux, watchVisibility } from "./visibility.ts";

/** The pane beside the agent. All that it can ask of the daemon is to list threads and to switch. */
export async function runSidebar(listing: Listing): Promise<void> {
  const program = programFor(listing, "sidebar", drawSidebar);
  const link = new Link(program, {});
  const tasks = new Tasks(program, link);
  const pane = listing.threadId && process.env.TMUX_PANE;

  const toAgent = () => (pane ? void tmux("select-pane", "-R", "-t", pane) : program.end());
  program.onEffect = async (effect) => {
    if (effect.type === "quit") toAgent();
    if (effect.type !== "switch") return;
    const { id, name } = effect.thread;
    await tasks.perform({ title: name }, async (client) => {
      const { address } = await client.call("thread.switch", { thread: id });
      if (!process.env.TMUX) program.end();
      enterSession(address);
      // Whoever comes back to this session finds it as they would have left it.
      program.change((state) => ({ ...state, cursorId: listing.threadId }));
      if (pane) toAgent();
    });
  };

  program.start({ type: "summaries", ...listing });
  if (pane) {
    const visibility = watchVisibility(pane, (hidden) => program.setHidden(hidden));
    program.onPresence = visibility.touched;
    program.onFrame = visibility.changed;
  }
  await link.run().finally(() => program.end());
}
