import type { AgentState, CascadeState, Lifecycle, ThreadSummary } from "../model/summary.ts";
import { isOpen } from "../model/thread.ts";
import { gap, joined, type Line, span, type Tone } from "./line.ts";

/** A state as every screen shows it. The glyph and the word each tell it without the colour. */
export interface Badge {
  glyph: string;
  word: string;
  tone: Tone;
}

type Look = [glyph: string, tone: Tone];

const CASCADE: Record<CascadeState, Look> = {
  "in sync": ["──", "dim"],
  pending: ["↻", "warn"],
  conflicted: ["◐", "bad"],
};

const AGENT: Record<AgentState, Look> = {
  idle: ["○", "dim"],
  exited: ["○", "dim"],
  working: ["●", "info"],
  finished: ["✓", "good"],
  blocked: ["◐", "warn"],
};

const IN_PROGRESS: Look = ["…", "warn"];
const NEEDS_REPAIR: Look = ["!", "bad"];
const CLOSED: Look = ["□", "dim"];

const LIFECYCLE: Record<Exclude<Lifecycle, "Active">, Look> = {
  Creating: IN_PROGRESS,
  ClosePreflight: IN_PROGRESS,
  CloseCommit: IN_PROGRESS,
  DestroyCommit: IN_PROGRESS,
  CreateFailed: NEEDS_REPAIR,
  CloseFailed: NEEDS_REPAIR,
  DestroyFailed: NEEDS_REPAIR,
  ProjectionDiverged: NEEDS_REPAIR,
  Closed: CLOSED,
  Destroyed: CLOSED,
};

function lookOf(thread: ThreadSummary): Look {
  return thread.lifecycle === "Active" ? AGENT[thread.agent] : LIFECYCLE[thread.lifecycle];
}

export function needsPerson(thread: ThreadSummary): boolean {
  if (!isOpen(thread)) return false;
  return (
    lookOf(thread) === NEEDS_REPAIR ||
    thread.agent === "blocked" ||
    thread.cascade === "conflicted" ||
    waitsForPerson(thread)
  );
}

export function waitsForPerson(thread: ThreadSummary): boolean {
  return thread.remoteUpdatePending || thread.waits.some((wait) => wait.needsPerson);
}

export function cascadeBadge(thread: ThreadSummary): Badge {
  const [glyph, tone] = CASCADE[thread.cascade];
  return { glyph, tone, word: thread.cascade };
}

/** The agent's state, or the lifecycle when that is anything but `Active`. */
export function stateBadge(thread: ThreadSummary): Badge {
  const [glyph, tone] = lookOf(thread);
  return { glyph, tone, word: thread.lifecycle === "Active" ? thread.agent : thread.lifecycle };
}

export function spelled({ glyph, word, tone }: Badge): Line {
  return [span(`${glyph} ${word}`, tone)];
}

export function nameTone(thread: ThreadSummary): Tone {
  if (!isOpen(thread)) return "dim";
  return thread.cascade === "conflicted" ? "bad" : "plain";
}

export function followsMark(thread: ThreadSummary): Line {
  return thread.follows === null ? [] : [span("←●", "accent")];
}

/** How far a root of a stack has fallen behind the trunk. */
export function commitsBehind(thread: ThreadSummary): number {
  return thread.follows !== null || thread.merged || !isOpen(thread) ? 0 : thread.behindTrunk;
}

export function behindMark(thread: ThreadSummary): Line {
  return commitsBehind(thread) > 0 ? [span(`↓${thread.behindTrunk}`, "warn")] : [];
}

export function checkpointMark(thread: ThreadSummary): Line {
  return thread.checkpoint === "behind" && isOpen(thread) ? [span("↑", "dim")] : [];
}

export function marks(thread: ThreadSummary): Line {
  return joined([followsMark(thread), behindMark(thread), checkpointMark(thread)], gap());
}

const PR_TONES = { draft: "dim", ready: "info", merged: "accent", closed: "dim" } as const;
const CI: Record<"green" | "red" | "pending", Look> = {
  green: ["✓", "good"],
  red: ["✗", "bad"],
  pending: ["…", "warn"],
};

export function pullRequestState({ pr, merged }: ThreadSummary): Line {
  if (!pr) return merged ? [span("merged", "accent")] : [];
  const ci = pr.ci === "none" ? [] : [span(`${CI[pr.ci][0]} ci ${pr.ci}`, CI[pr.ci][1])];
  return joined([[span(pr.state, PR_TONES[pr.state])], ci, pr.offline ? [span("offline", "dim")] : []]);
}

export function pullRequest(thread: ThreadSummary): Line {
  return joined([thread.pr ? [span(`#${thread.pr.number}`)] : [], pullRequestState(thread)], gap());
}

export function contextMeter(percent: number): Line {
  const filled = Math.min(5, Math.max(0, Math.ceil(percent / 20)));
  const tone = percent >= 90 ? "bad" : percent >= 70 ? "warn" : "info";
  return [
    span("ctx ", "dim"),
    span("●".repeat(filled), tone),
    span("○".repeat(5 - filled), "faint"),
    span(` ${Math.round(percent)}%`, "dim"),
  ];
}

/** `34s`, `12m`, `3h41m`, `2d`. */
export function age(time: string, now: number): string {
  const seconds = Math.max(0, Math.floor((now - Date.parse(time)) / 1000));
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (seconds < 60) return `${seconds}s`;
  if (minutes < 60) return `${minutes}m`;
  if (hours < 24) return `${hours}h${String(minutes % 60).padStart(2, "0")}m`;
  return `${Math.floor(hours / 24)}d`;
}

export function tildePath(path: string, home: string | undefined): string {
  return home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}
