import { forgeService } from "../lib/services/publish/forge.ts";
import { runActor } from "./bus/actor.ts";

runActor(forgeService);
