import { deliveries } from "../lib/services/deliver/deliveries.ts";
import { runActor } from "./bus/actor.ts";

runActor(deliveries);
