import type { Socket } from "node:net";
import type { WaitingPlan } from "../lib/model/approval.ts";
import { KikiError } from "../lib/model/errors.ts";
import type { Environment } from "../lib/ports/run.ts";
import { dial } from "./dial.ts";
import { decode, encode, frame, frameReader, MAX_FRAME_BYTES } from "./framing.ts";
import { currentHome, readCredential, workingDirectory } from "./identity.ts";
import type { ArgsOf } from "./method.ts";
import type { MethodName, Methods } from "./methods/index.ts";
import type { Outcome, Request, ServerMessage } from "./protocol.ts";

/** The call changed nothing. `approval.confirm` carries it out. */
export class ApprovalRequired extends KikiError {
  constructor(readonly plan: WaitingPlan) {
    super(
      "needs-person",
      `plan ${plan.id} waits for approval`,
      `in a terminal, run \`kk approve ${plan.id}\``,
    );
  }
}

export interface ConnectOptions {
  home?: string;
  /** The caller can show a plan and ask. */
  interactive?: boolean;
  /** Use a daemon of another build, where the default is to replace it. */
  anyBuild?: boolean;
  /** Speak as if from this directory. */
  cwd?: string;
}

export interface CallOptions {
  onProgress?: (step: string) => void;
}

type Answer = Outcome | { otherBuild: true };

interface OpenCall extends CallOptions {
  settle(answer: Answer): void;
  parts: Uint8Array[];
}

const LOST = {
  kind: "unavailable",
  message: "the daemon stopped before it answered",
  hint: "run the command again; `kk ls` shows what was done",
} as const;

const dialOrStart = async (home: string) =>
  (await dial(home)) ?? (await import("./autostart.ts")).startDaemon(home);

export class Client {
  onEvent?: (event: string, payload: unknown) => void;
  /** `stopped` tells an orderly stop from a crash. */
  onClose?: (stopped: boolean) => void;
  /** Resolves when the connection has ended. */
  closed!: Promise<void>;
  private socket!: Socket;
  private readonly calls = new Map<number, OpenCall>();
  private lastId = 0;
  /** No request has had any effect, so if the daemon goes, as when another kk replaces it, the next will do. */
  private mayStartOver: boolean;
  private replacing: Promise<void> | undefined;

  constructor(
    socket: Socket,
    readonly home: string,
    private readonly options: ConnectOptions,
  ) {
    this.mayStartOver = !options.anyBuild;
    this.attach(socket);
  }

  async call<Name extends MethodName>(
    method: Name,
    args: ArgsOf<Methods[Name]>,
    options: CallOptions = {},
  ): Promise<Methods[Name]["output"]> {
    let answer = await this.send(method, args, options, this.options.anyBuild ? null : KIKI_BUILD);
    const isLost = "error" in answer && answer.error === LOST;
    if ("otherBuild" in answer || (isLost && (this.replacing || this.mayStartOver))) {
      this.replacing ??= this.replaceDaemon();
      await this.replacing;
      answer = await this.send(method, args, options, null);
    }
    if ("approval" in answer) throw new ApprovalRequired(answer.approval);
    if ("result" in answer) return answer.result as Methods[Name]["output"];
    throw KikiError.from("error" in answer ? answer.error : LOST);
  }

  close(): void {
    this.onClose = undefined;
    this.mayStartOver = false;
    this.socket.destroy();
  }

  private async replaceDaemon(): Promise<void> {
    this.mayStartOver = false;
    await this.send("daemon.replace", {}, {}, null);
    await this.closed;
    this.attach(await dialOrStart(this.home));
    this.replacing = undefined;
  }

  private send(method: string, args: unknown, options: CallOptions, build: string | null): Promise<Answer> {
    if (this.socket.destroyed) return Promise.resolve({ error: LOST });
    const { cwd = workingDirectory(), interactive = false } = this.options;
    const env = { ...process.env } as Environment;
    const context = { credential: readCredential(this.home), cwd, env, pid: process.pid, interactive, build };
    const request: Request = { id: ++this.lastId, method, args, context };
    const body = encode(request);
    if (body.length > MAX_FRAME_BYTES) {
      throw new KikiError(
        "usage",
        "the request is over 16 MiB",
        "put the text in a file, and name that file instead",
      );
    }
    this.socket.write(frame(body));
    return new Promise((settle) => this.calls.set(request.id, { ...options, settle, parts: [] }));
  }

  private attach(socket: Socket): void {
    this.socket = socket;
    let stopped = false;
    const read = frameReader((decoded) => {
      const message = decoded as ServerMessage;
      if ("stopping" in message) stopped = true;
      else if ("admitted" in message) this.mayStartOver = false;
      else if ("event" in message) this.onEvent?.(message.event, message.payload);
      else this.receive(message);
    });
    socket.on("data", read);
    this.closed = new Promise((resolve) =>
      socket.on("close", () => {
        for (const call of this.calls.values()) call.settle({ error: LOST });
        this.calls.clear();
        if (!this.replacing) this.onClose?.(stopped);
        resolve();
      }),
    );
  }

  private receive(message: Extract<ServerMessage, { id: number }>): void {
    const call = this.calls.get(message.id);
    if (!call) return;
    if ("progress" in message) {
      call.onProgress?.(message.progress);
      return;
    }
    if ("part" in message) {
      call.parts.push(message.part);
      if (!message.last) return;
    }
    this.calls.delete(message.id);
    call.settle("part" in message ? (decode(Buffer.concat(call.parts)) as Outcome) : message);
  }
}

/** Starts the daemon if none runs. */
export async function connect(options: ConnectOptions = {}): Promise<Client> {
  const { home = currentHome() } = options;
  return new Client(await dialOrStart(home), home, options);
}

export async function connectIfRunning(options: ConnectOptions = {}): Promise<Client | null> {
  const { home = currentHome() } = options;
  const socket = await dial(home);
  return socket && new Client(socket, home, options);
}
