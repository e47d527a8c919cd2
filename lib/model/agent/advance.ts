import { type HookEvent, MAIN } from "../hook-events.ts";
import {
  type Agent,
  type Hook,
  hooksOf,
  isActive,
  isNote,
  MOVED_MEANWHILE,
  newAgent,
  PASS,
  type Reply,
  type Tracking,
} from "./tracking.ts";

export type Input =
  // From the inbox's log.
  | { type: "event"; hook: string; event: HookEvent; atMs: number }
  | { type: "skip" | "hold" | "gone" | "fail"; hook: string }
  | { type: "said"; hook: string; reply: Reply }
  | { type: "exited"; code: number }
  // From the daemon.
  | { type: "answered"; hook: string; reply: Reply }
  | { type: "idle"; agent: string; sinceMs: number; error?: string | undefined }
  | { type: "letters"; notes: string[]; messages: string[] }
  | { type: "received"; agent: string; letters: string[] }
  | { type: "woken" | "missed" | "ready" | "first-input-taken" };

const ENDED_KEPT = 100;

const without = (ids: string[], dropped: string[]) => ids.filter((id) => !dropped.includes(id));
const union = (ids: string[], added: string[]) => [...ids, ...without(added, ids)];

function acknowledge(tracking: Tracking, agent: Agent, letters: string[]): void {
  if (letters.length > 0 && agent === tracking.agents[MAIN]) tracking.misses = 0;
  agent.owed = without(agent.owed, letters);
  agent.told = without(agent.told, letters);
  agent.doubted = without(agent.doubted, letters);
}

function doubt(agent: Agent): void {
  agent.doubted = union(agent.doubted, agent.told);
  agent.told = [];
}

/** Any hook of the batch that is still listed was killed. */
function closeBatch(tracking: Tracking, key: string, agent: Agent): void {
  for (const [id, hook] of hooksOf(tracking, key)) {
    if (hook.event.kind === "prompt" && !hook.startsTurn && agent.inTurn) continue;
    delete tracking.hooks[id];
  }
  Object.assign(agent, { running: false, barred: null, asking: null });
}

function endTurn(tracking: Tracking, key: string, agent: Agent, outcome: Tracking["lastTurn"]): void {
  agent.inTurn = false;
  closeBatch(tracking, key, agent);
  doubt(agent);
  if (key === MAIN) tracking.lastTurn = outcome;
  else {
    delete tracking.agents[key];
    tracking.ended = [...tracking.ended.filter(([other]) => other !== key), [key, tracking.moves]];
    tracking.ended = tracking.ended.slice(-ENDED_KEPT);
  }
  if (!isActive(tracking, MAIN)) tracking.turnsEnded++;
}

/** A subagent may start with a copy of its parent's conversation, so it is owed whatever is still open. */
function admit(tracking: Tracking, { agent: key, kind }: HookEvent): Agent {
  const others = Object.values(tracking.agents);
  const open = tracking.posted.filter((id) => isNote(id) && others.some(({ owed }) => owed.includes(id)));
  const missedMoves = tracking.ended.some(([other, moves]) => other === key && moves < tracking.moves);
  const agent = { ...newAgent(), announced: kind === "subagent-start" };
  agent.owed = missedMoves ? [...open, MOVED_MEANWHILE] : open;
  tracking.agents[key] = agent;
  return agent;
}

function onEvent(tracking: Tracking, id: string, event: HookEvent, atMs: number): void {
  const { kind, agent: key, turnId = null } = event;
  const hook: Hook = { event, state: "loose", startsTurn: false };
  if (kind === "wake") {
    for (const [other, { event }] of Object.entries(tracking.hooks)) {
      if (event.kind === "wake") delete tracking.hooks[other];
    }
  }
  const starts = kind === "subagent-start" || kind === "call" || kind === "prompt";
  const agent = tracking.agents[key] ?? (starts ? admit(tracking, event) : undefined);
  if (!agent || kind === "wake") {
    tracking.hooks[id] = hook;
    return;
  }

  tracking.ready = true;
  agent.activeAtMs = Math.max(agent.activeAtMs, atMs);
  if (key === MAIN && event.conversation) tracking.conversation = event.conversation;
  const transcript = event.conversation?.transcript ?? null;
  if (key === MAIN || transcript !== tracking.conversation?.transcript) agent.transcript = transcript;
  const newTurn = key === MAIN && turnId !== null && turnId !== agent.turnId;
  if (newTurn || kind === "prompt" || kind === "session-start") doubt(agent);
  if (turnId !== null) agent.turnId = turnId;

  // Only a model that has read everything before it can make the next call, or end its turn.
  const provesReading = kind === "call" || kind === "turn-end" || kind === "subagent-end";
  if (provesReading && !agent.barred) acknowledge(tracking, agent, agent.told);

  switch (kind) {
    case "prompt":
      // A prompt can be typed while a tool runs, so it never closes a batch.
      hook.startsTurn = newTurn || !agent.inTurn;
      if (hook.startsTurn) agent.barred = null;
      if (key !== MAIN) break;
      acknowledge(tracking, agent, tracking.firstInput ?? []);
      Object.assign(tracking, { firstInput: null, woken: false });
      break;
    case "call":
    case "subagent-start":
      agent.inTurn = true;
      break;
    case "call-end":
      agent.asking = null;
      break;
    case "permission":
      agent.asking = event.detail ?? "a tool";
      break;
    case "batch-end":
      closeBatch(tracking, key, agent);
      agent.inTurn = agent.announced;
      break;
    case "turn-end":
      agent.inTurn = false;
      closeBatch(tracking, key, agent);
      doubt(agent);
      break;
    case "turn-failed":
      endTurn(tracking, key, agent, { error: event.detail ?? "unknown error" });
      break;
    case "interrupted":
    case "subagent-end":
      endTurn(tracking, key, agent, "interrupted");
      break;
  }
  tracking.hooks[id] = hook;
}

/** What follows from a hook's answer. Safe to repeat, as the daemon's answer and the hook's report both come here. */
function takeEffect(tracking: Tracking, { event }: Hook, reply: Reply): void {
  const agent = tracking.agents[event.agent];
  if (!agent) return;
  if (event.kind === "call") {
    if (reply.kind === "pass") agent.running = true;
    else if (!tracking.turnsOnly) agent.barred ??= reply;
  }
  if (event.kind === "prompt" && reply.kind !== "deny") agent.inTurn = true;
  if (event.kind === "turn-end" && reply.kind === "tell") agent.inTurn = true;
  if (event.kind === "wake" && reply.kind === "tell") tracking.woken = !isActive(tracking, MAIN);
}

function endHook(tracking: Tracking, id: string, hook: Hook, reply: Reply): void {
  delete tracking.hooks[id];
  takeEffect(tracking, hook, reply);
  const { kind, agent: key } = hook.event;
  const agent = tracking.agents[key];
  if (!agent) return;
  if (reply.kind !== "pass") {
    const letters = reply.letters.filter((letter) => agent.owed.includes(letter));
    if (key === MAIN && letters.some((letter) => agent.doubted.includes(letter))) tracking.misses++;
    if (without(letters, agent.told).length > 0) agent.toldAtMs = agent.activeAtMs;
    agent.told = union(agent.told, letters);
    agent.doubted = without(agent.doubted, letters);
  } else if (kind === "turn-end" && !isActive(tracking, key)) endTurn(tracking, key, agent, "finished");
}

function onHookLine(tracking: Tracking, input: Extract<Input, { hook: string }>): void {
  const hook = tracking.hooks[input.hook];
  if (!hook) return;
  switch (input.type) {
    case "hold":
      hook.state = "held";
      break;
    case "gone":
      hook.state = "loose";
      break;
    case "answered":
      if (hook.state !== "held") break;
      hook.state = "answered";
      takeEffect(tracking, hook, input.reply);
      break;
    case "skip":
      endHook(tracking, input.hook, hook, PASS);
      break;
    case "said":
      endHook(tracking, input.hook, hook, input.reply);
      break;
    case "fail":
      if (hook.event.agent === MAIN && tracking.agents[MAIN].owed.length > 0) tracking.misses++;
      // The front denies a call that it could not check, and tells nothing.
      if (hook.event.kind === "call") delete tracking.hooks[input.hook];
      else endHook(tracking, input.hook, hook, PASS);
      break;
  }
}

function onLetters(tracking: Tracking, notes: string[], messages: string[]): void {
  const [newNotes, newMessages] = [without(notes, tracking.posted), without(messages, tracking.posted)];
  const closed = without(tracking.posted, [...notes, ...messages]);
  for (const [key, agent] of Object.entries(tracking.agents)) {
    for (const list of ["owed", "told", "doubted"] as const) agent[list] = without(agent[list], closed);
    agent.owed = union(agent.owed, key === MAIN ? [...newNotes, ...newMessages] : newNotes);
  }
  tracking.moves += newNotes.length;
  tracking.posted = [...notes, ...messages];
}

function apply(tracking: Tracking, input: Input): void {
  const agent = "agent" in input ? tracking.agents[input.agent] : undefined;
  switch (input.type) {
    case "event":
      if (tracking.exitCode === null) onEvent(tracking, input.hook, input.event, input.atMs);
      break;
    case "exited":
      if (tracking.exitCode !== null) break;
      for (const [key, each] of Object.entries(tracking.agents)) endTurn(tracking, key, each, "finished");
      Object.assign(tracking, { exitCode: input.code, hooks: {}, firstInput: null, woken: false });
      break;
    case "idle":
      // The record may lag, so it ends only what began before it was written.
      if (!agent || input.sinceMs <= agent.activeAtMs) break;
      if (input.agent === MAIN && !isActive(tracking, MAIN)) break;
      endTurn(tracking, input.agent, agent, input.error ? { error: input.error } : "interrupted");
      break;
    case "letters":
      onLetters(tracking, input.notes, input.messages);
      break;
    case "received":
      if (agent) acknowledge(tracking, agent, input.letters);
      break;
    case "woken":
      tracking.woken = !isActive(tracking, MAIN);
      break;
    case "missed":
      tracking.misses++;
      break;
    case "ready":
      tracking.ready = true;
      break;
    case "first-input-taken":
      acknowledge(tracking, tracking.agents[MAIN], tracking.firstInput ?? []);
      tracking.firstInput = null;
      break;
    default:
      onHookLine(tracking, input);
  }
}

export function advance(tracking: Tracking, inputs: readonly Input[]): Tracking {
  if (inputs.length === 0) return tracking;
  const next = structuredClone(tracking);
  for (const input of inputs) apply(next, input);
  return next;
}
