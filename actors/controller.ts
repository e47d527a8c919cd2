import { threadController } from "../lib/services/controller.ts";
import { threadOfAddress } from "../lib/services/link.ts";
import { runActor } from "./bus/actor.ts";

runActor((world) => {
  const thread = threadOfAddress(world.actor);
  if (!thread) throw new Error(`${world.actor} names no thread`);
  return threadController(world, thread);
});
