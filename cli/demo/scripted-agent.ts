import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, readFileSync } from "node:fs";
import type { Server, Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { ThreadSummary } from "../../lib/model/summary.ts";
import { shellQuote } from "../../lib/model/text.ts";
import type { Cue, Hello } from "./puppet.ts";
import type { Stage } from "./stage.ts";

type Hooks = Record<string, { hooks: { command: string }[] }[]>;

/** Drives one thread's puppet through the hook events that Claude Code would send. */
export class ScriptedAgent {
  workspace = "";
  readonly #session = randomUUID();
  readonly #transcript: string;
  readonly #replies: AsyncIterator<string>;
  #hooks: Hooks = {};

  private constructor(
    private readonly socket: Socket,
    folder: string,
  ) {
    this.#transcript = join(folder, `${this.#session}.jsonl`);
    this.#replies = createInterface({ input: socket })[Symbol.asyncIterator]();
  }

  /** Runs `kk new` with these arguments. */
  static async inNewThread(stage: Stage, server: Server, args: string[]): Promise<ScriptedAgent> {
    const ready = once(server, "connection").then(async ([socket]) => {
      const agent = new ScriptedAgent(socket, stage.root);
      const { settings } = await agent.#reply<Hello>();
      agent.#hooks = JSON.parse(readFileSync(settings, "utf8")).hooks;
      await agent.#hook("SessionStart");
      return agent;
    });
    const [agent, made] = await Promise.all([
      ready,
      stage.kk("new", ...args, "--harness", "claude-code", "--json"),
    ]);
    agent.workspace = (JSON.parse(made) as ThreadSummary).workspace;
    return agent;
  }

  async #reply<Reply>(): Promise<Reply> {
    const { value, done } = await this.#replies.next();
    if (done) throw new Error("the scripted agent has exited");
    return JSON.parse(value);
  }

  #cue(cue: Cue): Promise<string> {
    this.socket.write(`${JSON.stringify(cue)}\n`);
    return this.#reply();
  }

  /** Gives the note that kiki answered with, if any. */
  async #hook(event: string): Promise<string> {
    const input = JSON.stringify({
      hook_event_name: event,
      session_id: this.#session,
      transcript_path: this.#transcript,
    });
    const answer = await this.#cue({ command: this.#hooks[event]?.[0]?.hooks[0]?.command ?? "", input });
    const note: string = JSON.parse(answer || "{}").hookSpecificOutput?.additionalContext ?? "";
    if (note)
      await this.#say(note, {
        type: "attachment",
        attachment: { type: "hook_additional_context", content: [note] },
      });
    return note;
  }

  async #say(text: string, row: object): Promise<void> {
    const stamp = { uuid: randomUUID(), timestamp: new Date().toISOString() };
    appendFileSync(this.#transcript, `${JSON.stringify({ ...row, ...stamp })}\n`);
    await this.#cue({ say: text });
  }

  async startTurn(prompt: string): Promise<string> {
    await this.#say(`> ${prompt}`, { type: "user", message: { role: "user", content: prompt } });
    return this.#hook("UserPromptSubmit");
  }

  /** Starts a tool call that replaces some text in a file. The call stays in flight until `endCall`. */
  async startEdit(file: string, from: string, to: string): Promise<void> {
    await this.#hook("PreToolUse");
    await this.#cue({ command: `cat > ${shellQuote(file)}`, input: this.read(file).replace(from, to) });
  }

  endCall(): Promise<string> {
    return this.#hook("PostToolBatch");
  }

  async endTurn(text: string): Promise<void> {
    const message = { role: "assistant", model: "scripted", content: [{ type: "text", text }] };
    await this.#say(text, { type: "assistant", message });
    await this.#hook("Stop");
  }

  read(file: string): string {
    return readFileSync(join(this.workspace, file), "utf8");
  }
}
