import { type HookEvent, type HookKind, MAIN } from "../hook-events.ts";
import { type Hook, hooksOf, isActive, isNote, type Tracking } from "./tracking.ts";

/** The update that waits for a boundary. */
export interface Wanted {
  mode: "after-batch" | "before-batch";
  /** jj refuses to run in the workspace until the files have moved. */
  stale: boolean;
  /** Someone waits for it, or it is half done: any boundary will do, even one that costs a model request. */
  insistent: boolean;
}

const LETS_CALLS_RUN: HookKind[] = ["call", "prompt", "turn-end"];

function isInFlight(tracking: Tracking, key: string): boolean {
  const agent = tracking.agents[key];
  const risky = tracking.turnsOnly ? LETS_CALLS_RUN : ["call"];
  const mayPass = hooksOf(tracking, key).some(
    ([, { state, event }]) => state === "loose" && risky.includes(event.kind),
  );
  return mayPass || Boolean(agent?.running || (tracking.turnsOnly && agent?.inTurn));
}

/** No call is in flight, so none can start while the flag is up. */
export function isQuiet(tracking: Tracking): boolean {
  return !Object.keys(tracking.agents).some((key) => isInFlight(tracking, key));
}

export function isAtRest(tracking: Tracking): boolean {
  return !Object.keys(tracking.agents).some((key) => isActive(tracking, key));
}

const runsJj = ({ command = "" }: HookEvent) => /(^|[\s;&|(`'"/])jj(\s|$)/.test(command);

/** Whether this hook is worth holding for the update. */
export function opensBoundary(tracking: Tracking, hook: Hook, wanted: Wanted): boolean {
  const agent = tracking.agents[hook.event.agent];
  if (hook.state !== "held" || agent?.running || (tracking.turnsOnly && agent?.inTurn)) return false;
  switch (hook.event.kind) {
    case "prompt":
      return hook.startsTurn;
    case "turn-end":
      return true;
    case "batch-end":
      return wanted.mode === "after-batch" || wanted.insistent;
    case "call": {
      // Every call of a barred batch gets the same note.
      if (!agent || agent.barred) return false;
      const barredAnyway = agent.owed.some(isNote);
      return (
        barredAnyway ||
        wanted.insistent ||
        wanted.mode === "before-batch" ||
        (wanted.stale && runsJj(hook.event))
      );
    }
    default:
      return false;
  }
}

/**
 * Whether files may move now. `held` names the hooks that kiki is still willing to hold.
 * A model that is thinking is left alone though nothing is in flight: its next batch would have to be denied.
 */
export function mayMove(tracking: Tracking, wanted: Wanted, held: readonly string[]): boolean {
  if (!isQuiet(tracking)) return false;
  const opens = (id: string) =>
    tracking.hooks[id] !== undefined && opensBoundary(tracking, tracking.hooks[id], wanted);
  return wanted.insistent || isAtRest(tracking) || held.some(opens);
}

/** Whether hooks must ask before they pass. */
export function needsFlag(
  tracking: Tracking,
  busy: { wanted: boolean; moving: boolean; paused: boolean },
): boolean {
  const owes = Object.values(tracking.agents).some(({ owed }) => owed.length > 0);
  return owes || busy.wanted || busy.moving || busy.paused;
}

/** How far a letter has got. */
export function progressOf(tracking: Tracking, letter: string): "waiting" | "delivered" | "acknowledged" {
  if (!tracking.posted.includes(letter)) return "waiting";
  if (!Object.values(tracking.agents).some(({ owed }) => owed.includes(letter))) return "acknowledged";
  const { owed, told } = tracking.agents[MAIN];
  return told.includes(letter) || !owed.includes(letter) ? "delivered" : "waiting";
}
