import { MAIN } from "../hook-events.ts";
import { MOVED_MEANWHILE_TEXT, PAUSED_TEXT, UNSETTLED_TEXT, WAKE_TEXT } from "./texts.ts";
import {
  type Agent,
  type Hook,
  isActive,
  isNote,
  MOVED_MEANWHILE,
  PASS,
  type Reply,
  type Tracking,
} from "./tracking.ts";

/** Something to tell an agent: a note on files that moved, or a message. */
export interface Letter {
  id: string;
  text: string;
  /** It is worth a model request of its own. */
  wakes: boolean;
}

/** All that a reply depends on beside the tracking. It is saved with it, for hooks that find no daemon. */
export interface Post {
  /** Notes first. */
  letters: Letter[];
  /** Tools are held until a person has resolved a conflict. */
  paused: boolean;
  answerLimit: number;
}

const SEPARATOR = "\n\n";

export const joinLetters = (letters: Pick<Letter, "text">[]) =>
  letters.map(({ text }) => text).join(SEPARATOR);

export function lettersOf({ letters }: Post): Letter[] {
  return [{ id: MOVED_MEANWHILE, text: MOVED_MEANWHILE_TEXT, wakes: false }, ...letters];
}

function untold({ owed, told }: Agent, post: Post): Letter[] {
  return lettersOf(post).filter(({ id }) => owed.includes(id) && !told.includes(id));
}

/** As many as fit, and at least one. The rest go with a later answer. */
function carrying(kind: "tell" | "deny", letters: Letter[], { answerLimit }: Post): Reply {
  let length = -SEPARATOR.length;
  const carried = letters.filter(({ text }, index) => {
    length += text.length + SEPARATOR.length;
    return index === 0 || length <= answerLimit;
  });
  return carried.length === 0
    ? PASS
    : { kind, text: joinLetters(carried), letters: carried.map(({ id }) => id) };
}

export function hasUrgentLetter(tracking: Tracking, post: Post): boolean {
  return untold(tracking.agents[MAIN], post).some(({ wakes }) => wakes);
}

export function needsWake(tracking: Tracking, post: Post): boolean {
  const turnComes = tracking.woken || tracking.firstInput !== null || isActive(tracking, MAIN);
  return tracking.exitCode === null && !turnComes && hasUrgentLetter(tracking, post);
}

/** The answer to a hook, while the files are still. */
export function replyTo(tracking: Tracking, { event, startsTurn }: Hook, post: Post): Reply {
  const agent = tracking.agents[event.agent];
  if (!agent) return PASS;
  const letters = untold(agent, post);
  switch (event.kind) {
    case "call": {
      if (agent.barred) return agent.barred;
      const reply = carrying(
        "deny",
        letters.filter(({ id }) => isNote(id)),
        post,
      );
      return reply.kind === "pass" && post.paused ? { kind: "deny", text: PAUSED_TEXT, letters: [] } : reply;
    }
    case "batch-end":
    case "subagent-start":
      return carrying("tell", letters, post);
    case "prompt":
      // A queued prompt's context comes too late for the calls that the model is already making.
      return startsTurn ? carrying("tell", letters, post) : PASS;
    case "turn-end":
      return letters.some(({ wakes }) => wakes) ? carrying("tell", letters, post) : PASS;
    case "wake":
      return needsWake(tracking, post) ? { kind: "tell", text: WAKE_TEXT, letters: [] } : PASS;
    default:
      return PASS;
  }
}

/** The answer when files may be moving, and no daemon says when they are still. */
export function replyWhileUnsettled(tracking: Tracking, { event }: Hook, post: Post): Reply {
  const agent = tracking.agents[event.agent];
  if (event.kind !== "call" && !(event.kind === "prompt" && tracking.turnsOnly)) return PASS;
  const notes = agent ? untold(agent, post).filter(({ id }) => isNote(id)) : [];
  return { kind: "deny", text: joinLetters([...notes, { text: UNSETTLED_TEXT }]), letters: [] };
}
