import { MAIN } from "../hook-events.ts";
import type { AgentState } from "../summary.ts";
import { isAtRest } from "./boundaries.ts";
import { hasUrgentLetter, type Post } from "./replies.ts";
import type { Tracking } from "./tracking.ts";

/** `hooks`: a harness that reports. `program`: an agent whose exit ends its turn. `person`: someone's shell. */
export type Occupant = "hooks" | "program" | "person";

export type Block = "permission" | "question" | "error" | "conflict" | "delivery";

export interface Circumstances {
  occupant: Occupant;
  post: Post;
  /** kiki is about to start the harness, or has yet to record the edits of a turn that ended. */
  unfinished: boolean;
  /** The harness shows a question of its own, such as whether to trust the folder. */
  question: boolean;
  /** The harness's record says that it runs, so a permission that it asked for has been given. */
  recordBusy: boolean;
  conflict: boolean;
  /** Restarts did not get a letter through. */
  undeliverable: boolean;
}

export type Standing =
  { state: Exclude<AgentState, "blocked"> } | { state: "blocked"; block: Block; reason: string };

const blocked = (block: Block, reason: string): Standing => ({ state: "blocked", block, reason });

export function standingOf(tracking: Tracking, now: Circumstances): Standing {
  const exited = tracking.exitCode !== null;
  if (now.occupant === "person") return { state: exited ? "exited" : "idle" };
  if (now.undeliverable) return blocked("delivery", "kiki cannot get a note through to the agent");
  if (now.unfinished) return { state: "working" };
  if (now.occupant === "program") return { state: exited ? "finished" : "working" };
  if (exited) return { state: "exited" };
  if (now.question) return blocked("question", "the agent waits on a question of its own");
  if (now.post.paused) return blocked("conflict", "the agent is held until the conflict is resolved");

  const asking = Object.values(tracking.agents).find(({ asking }) => asking)?.asking;
  if (asking && !now.recordBusy) return blocked("permission", `the agent asks permission to use ${asking}`);
  const turnComes = tracking.firstInput !== null || hasUrgentLetter(tracking, now.post);
  if (turnComes || !isAtRest(tracking)) return { state: "working" };
  const { lastTurn } = tracking;
  if (typeof lastTurn === "object") return blocked("error", `the agent's turn failed: ${lastTurn.error}`);
  if (now.conflict) return blocked("conflict", "the agent stopped with the conflict unresolved");
  return { state: lastTurn === "finished" ? "finished" : "idle" };
}

export const lastActiveAtMs = ({ agents }: Tracking) =>
  Math.max(agents[MAIN].activeAtMs, ...Object.values(agents).map(({ activeAtMs }) => activeAtMs));
