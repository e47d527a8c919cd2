import type { RepairPlan } from "../approval.ts";
import type { Thread } from "../thread.ts";
import type { Obstacle, ObstacleReason } from "./intent.ts";

const PLANS = {
  "follow-parent": {
    effect: "Moves the thread's own commits onto its parent as it is now.",
    destructive: true,
  },
  detach: {
    effect: "Stops following the parent. The thread's commits stay where they are.",
    destructive: true,
  },
  converge: { effect: "Merges the twins into one commit, with the edits of both.", destructive: true },
  "move-work-back": {
    effect: "Takes the squashed work out of the parent, and puts it back in this thread.",
    destructive: true,
  },
  "set-aside": {
    effect: "Moves those files to kiki's recovery folder, and updates the thread.",
    destructive: true,
  },
  "keep-files": { effect: "Merges the files on disk into the new head.", destructive: true },
  retry: { effect: "Tries the update again.", destructive: false },
} as const;

export type WayOut = keyof typeof PLANS;

const BY_REASON: Record<ObstacleReason, WayOut[]> = {
  NotOneChain: ["detach"],
  ParentMoved: ["follow-parent", "detach"],
  Divergent: ["converge"],
  SquashedIntoParent: ["move-work-back", "detach"],
  Immutable: ["retry", "detach"],
  PrivateFiles: ["set-aside", "retry"],
  UnrelatedHead: ["keep-files"],
  JjFailed: ["retry", "detach"],
};

export function waysOut({ reason, message, paths }: Obstacle, { follows, move }: Thread): RepairPlan[] {
  const applies = (name: WayOut) =>
    name === "follow-parent" ? follows?.state === "live" : name !== "detach" || !!(follows ?? move);
  const problem =
    paths && paths.length > 1
      ? `${message} (all: ${paths.slice(0, 20).join(", ")}${paths.length > 20 ? ", …" : ""})`
      : message;
  return BY_REASON[reason].filter(applies).map((name) => ({ name, problem, ...PLANS[name] }));
}
