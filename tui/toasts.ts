import type { ThreadSummary } from "../lib/model/summary.ts";
import { cascadeBadge, stateBadge } from "../lib/view/badges.ts";
import { bold, type Line, span } from "../lib/view/line.ts";
import { threadById } from "./rows.ts";
import type { State } from "./state.ts";

const MOST_TOASTS = 3;
const CARRY_MS = 60_000;

export function withToast(state: State, key: string, ...lines: Line[]): State {
  if (state.setting.surface === "sidebar") return state;
  const others = state.toasts.filter((toast) => toast.key !== key);
  const toast = { key, lines, until: state.now + state.setting.toastMs };
  return { ...state, toasts: [...others, toast].slice(-MOST_TOASTS) };
}

export function withRemark(state: State, text: string): State {
  return withToast(state, "remark", [span(text)]);
}

/** The toasts for what has happened since `before`. */
export function announce(state: State, before: readonly ThreadSummary[]): State {
  const earlier = new Map(before.map((thread) => [thread.id, thread]));
  let next = state;
  for (const thread of state.threads) {
    const was = earlier.get(thread.id);
    if (!was || was === thread || thread.lifecycle !== "Active") continue;
    const name = thread.repoId === state.setting.repoId ? thread.name : `${thread.repo}/${thread.name}`;
    const say = ({ glyph, tone, word }: ReturnType<typeof stateBadge>, ...more: Line[]) => {
      next = withToast(
        next,
        thread.id,
        [span(`${glyph} `, tone), bold(name), span(` ${word}`, tone)],
        ...more,
      );
    };
    const jump = [span("  press ! to jump to it", "dim")];

    if (thread.cascade === "conflicted") {
      if (was.cascade !== "conflicted" && thread.id !== state.setting.currentId)
        say(cascadeBadge(thread), jump);
    } else if (thread.agent !== was.agent) {
      if (thread.agent === "finished") say(stateBadge(thread));
      if (thread.agent === "blocked") say(stateBadge(thread), jump);
    }
  }
  return next;
}

/** Siblings move to the same commit. A thread that moves soon after its parent did is carried by the same change. */
export function announceCatchUp(state: State, threadId: string, to: string): State {
  const own = state.caughtUp[threadId];
  const above = state.caughtUp[threadById(state, threadId)?.parentId ?? ""];
  const isCarried = above && above.cause !== own?.cause && state.now - above.at < CARRY_MS;
  const cause = isCarried ? above.cause : to;
  const next = { ...state, caughtUp: { ...state.caughtUp, [threadId]: { cause, at: state.now } } };
  const together = state.threads.filter(({ id }) => next.caughtUp[id]?.cause === cause);
  if (together.length < 2) return next;
  return withToast(
    next,
    cause,
    [span("── ", "good"), span(`${together.length} threads brought up to date`)],
    [span(`   ${together.map(({ name }) => name).join(", ")}`, "dim")],
  );
}
