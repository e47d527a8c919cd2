import { type Conversation, type HookEvent, MAIN } from "../hook-events.ts";

/** An answer to a hook, with the ids of the letters that it carries. */
export type Reply = { kind: "pass" } | { kind: "tell" | "deny"; text: string; letters: string[] };

export const PASS: Reply = { kind: "pass" };

/** The letter for a subagent that is resumed after files moved. Every other letter is an intent or a message. */
export const MOVED_MEANWHILE = "moved-meanwhile";

/** The main agent, or one subagent. */
export interface Agent {
  inTurn: boolean;
  turnId: string | null;
  /** False for a helper of the harness's own, which may never report its end. */
  announced: boolean;
  /** A call of its open batch has been let through. */
  running: boolean;
  /** The barrier: what every further call of its open batch is denied with. */
  barred: Reply | null;
  /** The tool for which it asks permission. */
  asking: string | null;
  activeAtMs: number;
  transcript: string | null;
  /** Letters that it has not acknowledged. */
  owed: string[];
  /** Of those, the ones that a hook has printed. A later model request of the same turn acknowledges them. */
  told: string[];
  /** Printed, but the turn broke off first. They are told again, unless the transcript has them. */
  doubted: string[];
  toldAtMs: number;
}

export interface Hook {
  event: HookEvent;
  /** `loose`: kiki is not holding it, so it may let its call run at any moment. */
  state: "loose" | "held" | "answered";
  /** For a prompt: it starts a turn, where another only joins the running turn's queue. */
  startsTurn: boolean;
}

/** What kiki knows of one run of a harness. */
export interface Tracking {
  /** The harness marks no end of a batch, so a whole turn counts as one call in flight. */
  turnsOnly: boolean;
  ready: boolean;
  exitCode: number | null;
  conversation: Conversation | null;
  /** The letters in a first prompt that the harness has yet to take up. Null with no such prompt. */
  firstInput: string[] | null;
  agents: Record<string, Agent> & { [MAIN]: Agent };
  /** Hooks that have not ended. */
  hooks: Record<string, Hook>;
  /** Open letters that have been given to the agents. */
  posted: string[];
  moves: number;
  /** The latest subagents to end, with `moves` as it was then. */
  ended: [agent: string, moves: number][];
  /** Failures in a row to get a letter to the main agent. */
  misses: number;
  /** The harness has accepted a wake, and the turn has yet to start. */
  woken: boolean;
  turnsEnded: number;
  lastTurn: "none" | "finished" | "interrupted" | { error: string };
}

export const messageLetter = (id: string) => `message:${id}`;
export const isNote = (letter: string) => !letter.startsWith(messageLetter(""));

export function newAgent(): Agent {
  return {
    inTurn: false,
    turnId: null,
    announced: true,
    running: false,
    barred: null,
    asking: null,
    activeAtMs: 0,
    transcript: null,
    owed: [],
    told: [],
    doubted: [],
    toldAtMs: 0,
  };
}

export interface Start extends Pick<Tracking, "turnsOnly" | "conversation" | "firstInput"> {
  /** A program with no hooks is in one long turn until it exits. */
  hasHooks: boolean;
}

export function startTracking({ hasHooks, ...start }: Start): Tracking {
  return {
    ...start,
    ready: !hasHooks,
    exitCode: null,
    agents: { [MAIN]: { ...newAgent(), inTurn: !hasHooks } },
    hooks: {},
    posted: [],
    moves: 0,
    ended: [],
    misses: 0,
    woken: false,
    turnsEnded: 0,
    lastTurn: "none",
  };
}

export const hooksOf = ({ hooks }: Tracking, agent: string) =>
  Object.entries(hooks).filter(([, { event }]) => event.agent === agent && event.kind !== "wake");

/** Whether an agent is in a turn, or at either edge of one. */
export function isActive(tracking: Tracking, key: string): boolean {
  const agent = tracking.agents[key];
  const atEdge = hooksOf(tracking, key).some(
    ([, { event }]) => event.kind === "prompt" || event.kind === "turn-end",
  );
  return agent !== undefined && (agent.inTurn || agent.running || atEdge);
}
