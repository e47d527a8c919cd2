import { run } from "../lib/adapters/run.ts";
import { runActor } from "./bus/actor.ts";

runActor(() => ({ api: { run } }));
