import { watcher } from "../lib/services/watcher.ts";
import { runActor } from "./bus/actor.ts";

runActor((world) => ({ api: watcher(world) }));
