import type { State } from "./state.ts";

const MINUTE_MS = 60_000;

/** How long the screen may sleep before a toast must go, or an age is worth drawing again. */
export function sleepMs(state: State): number {
  const isRecent = (time: string | null) => time !== null && state.now - Date.parse(time) < MINUTE_MS;
  const recent = state.threads.filter(
    (thread) => isRecent(thread.lastActivity) || isRecent(thread.agentSince),
  );
  const showsSeconds = recent.length > 0 || state.repos.some((repo) => isRecent(repo.lastOperationAt));
  // Seconds tick one by one only while something is happening.
  const busy = state.view !== null || recent.some((thread) => thread.agent === "working");
  const tick = busy ? 1000 : showsSeconds ? 5000 : MINUTE_MS / 2;
  return Math.min(tick, ...state.toasts.map(({ until }) => until - state.now + 1));
}
