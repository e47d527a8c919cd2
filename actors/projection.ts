import { summaries } from "../lib/services/summaries.ts";
import { watchProjections } from "../lib/services/threads/audit.ts";
import { runActor } from "./bus/actor.ts";

runActor((world) => {
  watchProjections(world);
  return summaries(world);
});
