import { KikiError } from "../../model/errors.ts";
import { type Environment, NOT_STARTED, type Run, type RunResult } from "../../ports/run.ts";

export type Command = string[];

const TIMEOUT_MS = 30_000;

/**
 * A server keeps the environment of the client that started it, and shows it to whoever asks. So clients get
 * only what locates the user and their desktop.
 */
const HARMLESS =
  /^(PATH|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_[A-Z]+|TZ|TMPDIR|TMUX_TMPDIR|TERM|TERMINFO|TERMINFO_DIRS|COLORTERM|EDITOR|VISUAL|PAGER|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|SSH_AUTH_SOCK|DBUS_SESSION_BUS_ADDRESS|XDG_[A-Z]+_(HOME|DIRS?))$/;

export function harmless(env: Record<string, string | undefined>): Environment {
  return Object.fromEntries(
    Object.entries(env).filter((entry): entry is [string, string] => HARMLESS.test(entry[0]) && !!entry[1]),
  );
}

/** For the arguments in which tmux expands formats. */
export const unexpanded = (text: string): string => text.replaceAll("#", "##");

const commandLine = (commands: Command[]): string[] =>
  commands.flatMap((command, index) => [
    ...(index > 0 ? [";"] : []),
    ...command.map((word) => word.replace(/;$/, "\\;")),
  ]);

export function tmuxError({ code, stderr, timedOut }: RunResult): KikiError {
  if (code === NOT_STARTED) {
    return new KikiError("unavailable", "tmux is not on PATH", "install tmux, then run `kk doctor`");
  }
  const cause = timedOut ? "the server does not answer" : stderr.trim().split("\n")[0];
  return new KikiError("failed", `tmux: ${cause}`, "run `kk doctor`");
}

/** Whether a command failed only because its server, session or pane no longer exists. */
export const isGone = ({ stderr }: RunResult): boolean =>
  /^(no server running|error connecting to .*\((No such file|Connection refused)|server exited|lost server|can't find|no current|no sessions)/m.test(
    stderr,
  );

export function client(run: Run, socket: string, callerEnv: Record<string, string | undefined>) {
  const env = harmless(callerEnv);
  /** All the commands in one process. The first that fails stops the rest. */
  const attempt = (...commands: Command[]) =>
    run("tmux", ["-u", "-S", socket, ...commandLine(commands)], {
      env,
      cwd: "/",
      timeoutMs: TIMEOUT_MS,
    });
  return {
    attempt,
    async must(...commands: Command[]): Promise<string> {
      const result = await attempt(...commands);
      if (result.code !== 0) throw tmuxError(result);
      return result.stdout;
    },
    /** The lines printed; none if the target has gone. */
    async lines(...commands: Command[]): Promise<string[]> {
      const result = await attempt(...commands);
      if (result.code !== 0 && !isGone(result)) throw tmuxError(result);
      return result.stdout.split("\n").filter((line) => line.trim() !== "");
    },
  };
}
