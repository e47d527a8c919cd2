import { type AgentOptions, installAgents } from "./agents.ts";
import { sandbox, until } from "./sandbox.ts";

export const CONFLICT_OPENING =
  "Cascade reconciliation produced conflicts in child. Resolve before continuing.";

const PATIENCE = { timeoutMs: 30_000 };

export const eventually = (condition) => until(condition, PATIENCE);

interface StackOptions extends AgentOptions {
  harness?: string;
  config?: string;
}

/** A repo in which only the main checkout is trusted, and a `parent` thread that a person works in. */
export async function agentStack({ harness = "claude-code", config, ...options }: StackOptions = {}) {
  const box = sandbox();
  const repo = await box.repo("app", { files: { "shared.txt": "old\n", "own.txt": "old\n" } });
  const model = await installAgents(box, { trusted: [repo], ...options });
  if (config) box.config(config);
  await repo.kk("init");
  const parent = await repo.newThread("parent");
  parent.write("parent.txt", "work\n");
  await parent.jj("describe", "-m", "The parent's work");

  const summary = async () => (await repo.kkJson("ls")).find(({ name }) => name === "child");
  const pane = async () => `=${(await summary()).session}:`;
  const screen = async () => box.tmux("capture-pane", "-p", "-t", await pane());
  const press = async (key: string) => box.tmux("send-keys", "-t", await pane(), key);
  const shows = (text: string) =>
    eventually(async () => {
      const shown = await screen();
      if (!shown.includes(text)) throw new Error(`no "${text}" in:\n${shown}`);
      return true;
    });
  /** Waits until the child's summary has these fields. */
  const reaches = (fields: object) =>
    eventually(async () => {
      const now = await summary();
      if (Object.entries(fields).every(([key, value]) => now[key] === value)) return now;
      throw new Error(`child is not ${JSON.stringify(fields)}: ${JSON.stringify(now)}\n${await screen()}`);
    });

  return {
    box,
    repo,
    model,
    parent,
    summary,
    screen,
    shows,
    press,
    reaches,

    /** Starts `child` on the parent. Its model takes these steps, one for each request. */
    async start(...steps) {
      const script = model.script("THE-TASK", ...steps);
      const child = await repo.newThread(
        "child",
        "--follows",
        "parent",
        "--harness",
        harness,
        "-m",
        "THE-TASK",
      );
      return { child, script };
    },

    /** The parent's edit, which kiki has seen once this resolves. */
    async parentWrites(file: string, text: string) {
      parent.write(file, text);
      await repo.kk("sync", "parent");
    },

    /** Types a prompt in the child's pane, as a person would. */
    async types(text: string) {
      await box.tmux("send-keys", "-t", await pane(), "-l", text);
      await shows(text);
      // Keys that come at once are taken for a paste, in which Enter is a new line.
      await new Promise((resolve) => setTimeout(resolve, 400));
      await press("Enter");
    },
  };
}

/** A reply that the model holds back until the test lets it go. */
export function heldReply(reply) {
  let release: (value: unknown) => void;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const held = {
    isAsked: false,
    release: () => release(null),
    step: async () => {
      held.isAsked = true;
      await released;
      return reply;
    },
  };
  return held;
}
