import { execFile } from "node:child_process";

// Two signals that do nothing to a process that does not expect them, should a pid ever be stale.
const SEEN = "CONT";
const UNSEEN = "URG";
const PID_OPTION = "@kiki-sidebar";
const HOOKS = ["client-session-changed", "client-detached", "session-window-changed"];
// tmux keeps a list for each hook, so this place leaves the user's own alone.
const HOOK_INDEX = 7171;
const TELL_SIDEBARS = `#{S:#{W:#{P:#{?${PID_OPTION},kill -#{?window_active_clients,${SEEN},${UNSEEN}} #{${PID_OPTION}}; ,}}}}`;
// Reloading a tmux config can drop the hooks.
const RECHECK_MS = 30_000;

export function tmux(...args: string[]): Promise<string | null> {
  return new Promise((resolve) =>
    execFile("tmux", args, (error, stdout) => resolve(error ? null : stdout.trim())),
  );
}

/** Follows whether any client shows this pane. tmux itself says when that changes. */
export function watchVisibility(pane: string, setHidden: (hidden: boolean) => void) {
  let recheck: NodeJS.Timeout | undefined;
  let hidden = false;
  let verdicts = 0;
  const set = (value: boolean) => {
    verdicts++;
    hidden = value;
    setHidden(value);
  };
  const ask = async (...first: string[]) => {
    const asked = verdicts;
    const clients = await tmux(...first, "display-message", "-p", "-t", pane, "#{window_active_clients}");
    recheck = undefined;
    if (verdicts === asked) set(clients === "0");
  };
  process.on(`SIG${SEEN}`, () => set(false));
  process.on(`SIG${UNSEEN}`, () => set(true));
  const hook = `run-shell -b '{ ${TELL_SIDEBARS} true; } 2>/dev/null'`;
  const hooks = HOOKS.flatMap((name) => ["set-hook", "-g", `${name}[${HOOK_INDEX}]`, hook, ";"]);
  void ask("set-option", "-p", "-t", pane, PID_OPTION, String(process.pid), ";", ...hooks);

  return {
    /** A key or a resize is drawn, and tmux is then asked again. */
    touched(): void {
      if (!hidden) return;
      set(false);
      void ask();
    },
    /** There was something to draw. */
    changed(): void {
      if (hidden && !recheck) recheck = setTimeout(ask, RECHECK_MS).unref();
    },
  };
}
