import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import type { agentMethods, SendResult } from "../../../wire/methods/agent.ts";
import { harnessNamed } from "../../adapters/harnesses/index.ts";
import { quotedLines } from "../../model/agent/texts.ts";
import { isActive } from "../../model/agent/tracking.ts";
import { KikiError } from "../../model/errors.ts";
import { MAIN } from "../../model/hook-events.ts";
import { plainText, shellQuote } from "../../model/text.ts";
import { isOpen, type Thread, takesCascades } from "../../model/thread.ts";
import type { Environment } from "../../ports/run.ts";
import { type Handlers, planned } from "../handler.ts";
import type { AgentPart } from "./contract.ts";
import { type Desk, occupantOf } from "./desk.ts";
import type { Gate } from "./gate.ts";
import type { Launcher } from "./launch.ts";

type Methods = typeof agentMethods;

export function requireAgent(thread: Thread): void {
  const [name, quoted] = [plainText(thread.name), shellQuote(thread.name)];
  if (occupantOf(thread) === "person") {
    throw new KikiError(
      "refused",
      `${name} runs a shell, not an agent`,
      `type there after \`kk switch ${quoted}\``,
    );
  }
  if (takesCascades(thread)) return;
  const hint = `run \`kk ${isOpen(thread) ? "status" : "reopen"} ${quoted}\``;
  throw new KikiError("refused", `${name} is ${thread.lifecycle}, so it has no agent`, hint);
}

interface Pieces {
  desk: Desk;
  gate: Gate;
  launcher: Launcher;
  send: AgentPart["steps"]["send"];
  /** Resolves once the controller knows of the present run. */
  loaded(): Promise<void>;
}

export function controllerHandlers({ desk, gate, launcher, send, loaded }: Pieces): Handlers<Methods> {
  const { world, parts, db, threadId } = desk.context;

  async function prepareToStart(thread: Thread, env: Environment): Promise<void> {
    harnessNamed(thread.harness).check(thread.harnessArgs, env, thread.workspace);
    await world.coordinator.rememberEnvironment(threadId, env);
  }

  async function requireStarted(thread: Thread): Promise<void> {
    const readiness = await launcher.awaitReady();
    if (typeof readiness !== "object") return;
    const lines = (await parts.lifecycle.lastLines(5)).filter((line) => line.trim() !== "");
    const cause = `${thread.harness} exited at once with status ${readiness.exited}: ${plainText(lines.join(" "))}`;
    throw new KikiError("failed", cause, `see it with \`kk switch ${shellQuote(thread.name)}\``);
  }

  return {
    async "agent.hook"({ args, signal }) {
      await loaded();
      const { run } = desk;
      return run && basename(run.inbox.folder) === args.run ? gate.answer(run, args.hook, signal) : null;
    },

    async "agent.send"({ args, thread, env }) {
      requireAgent(thread);
      await desk.reload();
      const { run } = desk;
      const arrives: SendResult["arrives"] = !run?.running
        ? "started"
        : isActive(run.tracking, MAIN)
          ? "boundary"
          : "woken";
      if (arrives === "started") await prepareToStart(thread, env);
      await send({ text: args.text });
      if (arrives === "started" && desk.occupant === "hooks") await requireStarted(thread);
      return { thread: thread.name, arrives };
    },

    "agent.interrupt": planned<Methods["agent.interrupt"], null>({
      async plan({ args, thread, repo }) {
        requireAgent(thread);
        const again = occupantOf(thread) === "hooks" ? "Its conversation is resumed" : "It is run again";
        const idle = occupantOf(thread) === "hooks" ? [`${again}, and waits for a prompt.`] : [];
        const lines = [
          "The agent is stopped, with every command that it is running. Its edits stay.",
          ...(args.text ? [`${again} with this message:`, ...quotedLines(args.text)] : idle),
        ];
        return { title: `Interrupt ${repo.name}/${thread.name}?`, lines, data: null };
      },

      async run({ args, thread, env }) {
        await prepareToStart(thread, env);
        desk.launches++;
        try {
          const id = randomUUID();
          if (args.text) await db.queueMessage(threadId, { id, text: args.text, from: "user", wakes: true });
          await launcher.launch({ env, resume: true, ...(args.text && { carries: "messages" }) });
          if (args.text) await desk.patch({ startedFor: id });
        } finally {
          desk.launches--;
          desk.changed();
        }
        if (desk.occupant === "hooks") await requireStarted(thread);
        return { thread: thread.name };
      },
    }),
  };
}
