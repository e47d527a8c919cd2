import type { Loudness, Notification, NotificationProvider } from "../model/notification.ts";
import { plainText } from "../model/text.ts";
import type { Environment, Run } from "../ports/run.ts";

export interface NotifyOptions {
  provider: NotificationProvider;
  loudness: Loudness;
  /** The user's environment, which says where their desktop is. */
  env: Environment;
  /** The sockets of the tmux servers that hold threads. */
  tmuxSockets: readonly string[];
}

interface Message {
  title: string;
  body: string;
  loud: boolean;
}

/** Resolves to the program's output, or to null if it failed. */
type Attempt = (program: string, args: string[]) => Promise<string | null>;
type Provider = (attempt: Attempt, message: Message, options: NotifyOptions) => Promise<boolean>;

const TIMEOUT_MS = 5000;
const MAX_CHARACTERS = 300;

// notify-send reads backslash escapes in the body, and the desktop then reads it as markup.
const MARKUP: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "\\": "\\\\" };

const notifySend: Provider = async (attempt, { title, body, loud }) => {
  const text = body.replace(/[&<>\\]/g, (character) => MARKUP[character] ?? character);
  const urgency = `--urgency=${loud ? "critical" : "low"}`;
  return (await attempt("notify-send", ["--app-name=kiki", urgency, "--", title, text])) !== null;
};

const osascript: Provider = async (attempt, { title, body, loud }) => {
  const show = "display notification (item 2 of argv) with title (item 1 of argv)";
  const script = ["on run argv", loud ? `${show} sound name "Glass"` : show, "end run"];
  return (
    (await attempt("osascript", [...script.flatMap((line) => ["-e", line]), "--", title, body])) !== null
  );
};

const tmux: Provider = async (attempt, { title, body, loud }, { tmuxSockets }) => {
  // tmux expands # and % in a message, and takes a closing ; as the end of the command.
  const text = `${title}: ${body} `.replace(/[#%]/g, "$&$&");
  const delayMs = loud ? "5000" : "1500";
  let shown = false;
  for (const socket of new Set(tmuxSockets)) {
    const clients = await attempt("tmux", ["-u", "-S", socket, "list-clients", "-F", CLIENT_FORMAT]);
    for (const client of clients?.split("\n").filter(Boolean) ?? []) {
      const display = (...flags: string[]) =>
        attempt("tmux", [
          "-u",
          "-S",
          socket,
          "display-message",
          ...flags,
          "-c",
          client,
          "-d",
          delayMs,
          "--",
          text,
        ]);
      // Before tmux 3.6 and its -C, a message stops the panes from redrawing. Hence the short delays.
      shown = ((await display("-C")) ?? (await display())) !== null || shown;
    }
  }
  return shown;
};

// A control-mode client is a program, with nobody to read a message.
const CLIENT_FORMAT = "#{?client_control_mode,,#{client_name}}";

function providersFor({ provider, env }: NotifyOptions): Provider[] {
  if (provider !== "auto") {
    return { "notify-send": [notifySend], osascript: [osascript], tmux: [tmux], off: [] }[provider];
  }
  if (env.SSH_CONNECTION) return [tmux];
  if (process.platform === "darwin") return [osascript, tmux];
  return env.DISPLAY || env.WAYLAND_DISPLAY ? [notifySend, tmux] : [tmux];
}

/** Shows a notification through the first provider that works, and says whether one did. Never rejects. */
export async function notify(
  run: Run,
  notification: Pick<Notification, "title" | "body">,
  options: NotifyOptions,
): Promise<boolean> {
  if (options.loudness === "silent") return false;
  const attempt: Attempt = async (program, args) => {
    const { code, stdout } = await run(program, args, { env: options.env, timeoutMs: TIMEOUT_MS });
    return code === 0 ? stdout : null;
  };
  const message = {
    title: plainText(notification.title.slice(0, MAX_CHARACTERS)),
    body: plainText(notification.body.slice(0, MAX_CHARACTERS)),
    loud: options.loudness === "loud",
  };
  for (const provider of providersFor(options)) {
    if (await provider(attempt, message, options)) return true;
  }
  return false;
}
