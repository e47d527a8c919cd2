import { classifier } from "../lib/services/cascade/classifier.ts";
import { runActor } from "./bus/actor.ts";

runActor((world) => ({ api: classifier(world) }));
