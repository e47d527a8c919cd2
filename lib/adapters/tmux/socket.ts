import { userInfo } from "node:os";
import { resolve } from "node:path";

/** The socket of the server that `tmux` would use in this environment. */
export function tmuxSocketOf(env: Record<string, string | undefined>): string {
  const enclosing = env.TMUX?.split(",")[0];
  return (
    enclosing || resolve(env.TMUX_TMPDIR || "/tmp", `tmux-${process.getuid?.() ?? userInfo().uid}`, "default")
  );
}
