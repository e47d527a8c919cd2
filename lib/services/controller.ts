import { isOpen, type ThreadKey } from "../model/thread.ts";
import { agentPart } from "./agent/controller.ts";
import { cascadePart } from "./cascade/controller.ts";
import type { Part, Parts, ThreadContext } from "./controller-contract.ts";
import { deliverPart } from "./deliver/controller.ts";
import { mailbox } from "./mailbox.ts";
import { publishPart } from "./publish/controller.ts";
import { lifecyclePart } from "./threads/controller.ts";
import { transcriptPart } from "./transcript/controller.ts";
import type { World } from "./world.ts";

/** How long a closed thread's controller stays, in case more calls follow. */
const LINGER_MS = 2000;

function retireOnceClosed({ world, db, threadId }: ThreadContext): void {
  let closed = false;
  const look = async () => {
    const thread = await db.findThread(threadId).catch(() => null);
    closed = !thread || !isOpen(thread);
    const sagaRuns = async () =>
      (await db.journals().catch(() => [])).some(({ owner }) => owner === world.actor);
    if (closed) setTimeout(async () => ((await sagaRuns()) ? look() : world.retire(() => closed)), LINGER_MS);
  };
  world.on("thread.changed", look, threadId);
  void look();
}

/** The only actor that changes its thread's workspace. */
export async function threadController(world: World, { repoId, id: threadId }: ThreadKey) {
  const db = world.repoDb(repoId);
  const parts = {} as Parts;
  const context: ThreadContext = {
    ...{ world, threadId, db, parts },
    repo: await world.repo(repoId),
    thread: () => db.thread(threadId),
    step: mailbox(),
  };
  Object.assign(parts, {
    lifecycle: lifecyclePart(context),
    cascade: cascadePart(context),
    agent: agentPart(context),
    transcript: transcriptPart(context),
    publish: publishPart(context),
    deliver: deliverPart(context),
  } satisfies Parts);

  const all: [string, Part<object>][] = Object.entries(parts);
  for (const [name, part] of all)
    part.start?.().catch((error) => world.log(`starting its ${name} part`, error));
  retireOnceClosed(context);
  return {
    api: Object.assign({}, ...all.map(([, { steps }]) => steps)),
    handlers: Object.assign({}, ...all.map(([, { handlers }]) => handlers)),
  };
}
