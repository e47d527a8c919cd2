import { randomUUID } from "node:crypto";
import { installHook } from "../../adapters/inbox/install.ts";
import { singleFlight } from "../../model/single-flight.ts";
import type { ThreadContext } from "../controller-contract.ts";
import type { AgentPart, AgentSteps } from "./contract.ts";
import { Courier } from "./courier.ts";
import { Desk } from "./desk.ts";
import { Gate } from "./gate.ts";
import { HUNG_UP, Launcher } from "./launch.ts";
import { controllerHandlers, requireAgent } from "./methods.ts";
import { Reporter } from "./reporter.ts";

export function agentPart(context: ThreadContext): AgentPart {
  const { world, db, threadId } = context;
  const desk = new Desk(context);
  const gate = new Gate(desk);
  const launcher = new Launcher(desk);
  const courier = new Courier(desk, launcher);
  const reporter = new Reporter(desk, courier);
  const loaded = async () => (desk.thread ? undefined : desk.reload());

  // Showing the agent's state waits for no step, so a saga may ask for it from inside one.
  const show = singleFlight(() => reporter.publish());
  const followUp = singleFlight(async () => {
    if (!desk.thread) return;
    try {
      reporter.watchStarvation();
      await reporter.storeConversation();
      await courier.storeProgress();
      await reporter.recordTurn();
      await courier.followConflict();
      await courier.deliver();
    } finally {
      await show();
    }
  });
  desk.onChange(() => {
    for (const work of [show, followUp])
      work().catch((error) => world.log("the agent could not be seen to", error));
  });

  const send: AgentSteps["send"] = async ({ text, id = randomUUID() }) => {
    requireAgent(await context.thread());
    await db.queueMessage(threadId, { id, text, from: "user", wakes: true });
    await desk.reload();
    await followUp();
  };

  return {
    handlers: controllerHandlers({ desk, gate, launcher, send, loaded }),

    steps: {
      send,
      async agentProgress() {
        await loaded();
        desk.changed();
        const standing = reporter.standing();
        return {
          state: standing.state,
          block: standing.state === "blocked" ? standing.block : null,
          reason: standing.state === "blocked" ? standing.reason : null,
          running: desk.run?.running ?? false,
          exitCode: desk.run?.tracking.exitCode ?? null,
          turnsEnded: desk.record.turnsEnded,
        };
      },
      deliveryRepairs: () => loaded().then(() => courier.repairs()),
      async applyDeliveryRepair(name) {
        await desk.reload();
        await courier.repair(name);
        await followUp();
      },
    },

    async start() {
      for (const event of ["intents.changed", "thread.changed"] as const)
        world.on(event, desk.reload, threadId);
      world.on("environment.supplied", desk.changed);
      await desk.reload();
      if (!desk.run?.live || !desk.run.running) return;
      installHook(world.home);
      launcher.follow();
    },

    async launch(options) {
      await launcher.launch(options);
      await show();
    },

    async awaitReady() {
      const readiness = await launcher.awaitReady();
      await show();
      return readiness;
    },

    async gone() {
      await loaded();
      // The pane that died may be the one that a launch is replacing.
      if (desk.launches > 0) return;
      desk.run?.catchUp();
      desk.run?.apply({ type: "exited", code: HUNG_UP });
      desk.changed();
      await show();
    },

    async sync({ byAgent, signal }) {
      await desk.reload();
      const hasHooks = desk.occupant === "hooks";
      if (byAgent && hasHooks && desk.run?.running)
        return { queued: desk.backlog.movable !== null, notes: [] };
      const notes = await gate.sync(signal);
      // With no hook to carry it, the note travels on the output of `kk sync`.
      if (!hasHooks && !signal?.aborted) {
        await db.advanceIntents(
          desk.backlog.owed.filter(({ note }) => note !== null && notes.includes(note)).map(({ id }) => id),
          "Acknowledged",
        );
      }
      return { queued: false, notes };
    },
  };
}
