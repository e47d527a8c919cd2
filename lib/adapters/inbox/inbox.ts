// The folder that one run of a harness shares with the daemon. Hooks only append to its log; the checkpoint
// holds what the log added up to at some offset, so anyone can bring it up to date.
import {
  appendFileSync,
  closeSync,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { Input } from "../../model/agent/advance.ts";
import type { Post } from "../../model/agent/replies.ts";
import { PASS, type Reply, type Tracking } from "../../model/agent/tracking.ts";
import { shellQuote } from "../../model/text.ts";
import type { HookDialect } from "../../ports/harness.ts";

export interface Checkpoint {
  harness: string;
  /** Counts the daemon's saves. */
  revision: number;
  offset: number;
  tracking: Tracking;
  post: Post;
}

/** `flag`: hooks must ask. `moving`: files may be changing, and no note covers that yet. */
export type Signal = "flag" | "moving";

/** `checkpoint` is the daemon's. `replayed` is the same, carried forward by hooks that found no daemon. */
type Saved = "checkpoint" | "replayed";

const LINE = /^(\d+\.\d+|-) (\w+)(?: (.*))?$/s;

function parseReply(json: string): Reply | undefined {
  try {
    const { kind, text, letters } = JSON.parse(json) as Partial<Record<string, unknown>>;
    if (kind === "pass") return PASS;
    const isWhole =
      (kind === "tell" || kind === "deny") && typeof text === "string" && Array.isArray(letters);
    return isWhole ? { kind, text, letters: letters.map(String) } : undefined;
  } catch {
    return undefined;
  }
}

export class Inbox {
  readonly log: string;

  constructor(readonly folder: string) {
    this.log = join(folder, "log");
  }

  create(): void {
    rmSync(this.folder, { recursive: true, force: true });
    mkdirSync(join(this.folder, "events"), { recursive: true, mode: 0o700 });
    writeFileSync(this.log, "");
  }

  /** Shell text that records a program's exit, given its status in `$code`. */
  exitScript(): string {
    return `echo "- exited $code" 2>/dev/null >>${shellQuote(this.log)}`;
  }

  recordGone(hook: string): void {
    appendFileSync(this.log, `${hook} gone\n`);
  }

  /** Only a barrier's text is needed again, for the other calls of its batch. */
  recordSaid(hook: string, reply: Reply): void {
    const kept = reply.kind === "tell" ? { ...reply, text: "" } : reply;
    appendFileSync(this.log, `${hook} said ${JSON.stringify(kept)}\n`);
  }

  has(signal: Signal): boolean {
    return existsSync(join(this.folder, signal));
  }

  set(signal: Signal, raised: boolean): void {
    if (raised === this.has(signal)) return;
    if (raised) writeFileSync(join(this.folder, signal), "");
    else rmSync(join(this.folder, signal), { force: true });
  }

  load(name: Saved): Checkpoint | null {
    try {
      return JSON.parse(readFileSync(join(this.folder, `${name}.json`), "utf8")) as Checkpoint;
    } catch {
      return null;
    }
  }

  save(name: Saved, checkpoint: Checkpoint): void {
    const draft = join(this.folder, `${name}.${process.pid}`);
    writeFileSync(draft, JSON.stringify(checkpoint));
    renameSync(draft, join(this.folder, `${name}.json`));
  }

  /** The whole lines after `offset`, the offset after them, and the hooks whose payloads they used up. */
  read(
    offset: number,
    dialect: HookDialect | undefined,
  ): { inputs: Input[]; offset: number; used: string[] } {
    const bytes = this.bytesFrom(offset);
    const length = bytes.lastIndexOf("\n") + 1;
    const inputs: Input[] = [];
    const used: string[] = [];
    for (const line of bytes.toString("utf8", 0, length).split("\n")) {
      const [, hook = "", word, rest = ""] = LINE.exec(line) ?? [];
      if (word === "skip" || word === "hold" || word === "gone" || word === "fail")
        inputs.push({ type: word, hook });
      else if (word === "exited") inputs.push({ type: word, code: Number.parseInt(rest, 10) || 0 });
      else if (word === "said") {
        const reply = parseReply(rest);
        if (reply) inputs.push({ type: word, hook, reply });
      } else if (word === "event") {
        const { payload, atMs } = this.payload(hook);
        const event = dialect?.parse(rest, payload);
        if (event) inputs.push({ type: word, hook, event, atMs });
        used.push(hook);
      }
    }
    return { inputs, offset: offset + length, used };
  }

  discard(hooks: readonly string[]): void {
    for (const hook of hooks) rmSync(join(this.folder, "events", hook), { force: true });
  }

  private payload(hook: string): { payload: string; atMs: number } {
    const file = join(this.folder, "events", hook);
    try {
      return { payload: readFileSync(file, "utf8"), atMs: statSync(file).mtimeMs };
    } catch {
      // The event still counts, as the main agent's.
      return { payload: "", atMs: Date.now() };
    }
  }

  private bytesFrom(offset: number): Buffer {
    if (!existsSync(this.log)) return Buffer.alloc(0);
    const descriptor = openSync(this.log, "r");
    try {
      const bytes = Buffer.alloc(Math.max(0, fstatSync(descriptor).size - offset));
      return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, offset));
    } finally {
      closeSync(descriptor);
    }
  }
}
