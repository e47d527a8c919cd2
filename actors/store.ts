import { databases } from "../lib/store/databases.ts";
import { runActor } from "./bus/actor.ts";

runActor((world) => ({ api: databases(world.home, world.emit) }));
