import type { Socket } from "node:net";
import { encode, frame, frameReader } from "../../wire/framing.ts";
import type { Outcome, ServerMessage } from "../../wire/protocol.ts";

const PART_BYTES = 1024 * 1024;
/** A subscriber this far behind is dropped. It reconnects and fetches the present state. */
const MAX_UNREAD_BYTES = 8 * 1024 * 1024;

/** One client's socket. Bytes that do not parse close it, and nothing else. */
export class Connection {
  /** The events that it has asked for, and for an agent the one repo that it may hear of. */
  subscription: { events: Set<string>; repoId: string | null } | null = null;
  readonly openCalls = new Set<string>();

  constructor(
    readonly socket: Socket,
    onMessage: (message: unknown) => void,
  ) {
    const read = frameReader(onMessage);
    socket.on("error", () => socket.destroy());
    socket.on("drain", () => socket.resume());
    socket.on("data", (chunk: Buffer) => {
      try {
        read(chunk);
      } catch {
        socket.destroy();
      }
    });
  }

  tell(message: ServerMessage): void {
    if (this.socket.writableLength > MAX_UNREAD_BYTES) this.socket.destroy();
    else void this.write(encode(message));
  }

  async answer(id: number, outcome: Outcome | { otherBuild: true }): Promise<void> {
    const whole = encode({ id, ...outcome });
    if (whole.length <= PART_BYTES) return this.write(whole);
    for (let start = 0; start < whole.length; start += PART_BYTES) {
      const end = start + PART_BYTES;
      await this.write(encode({ id, part: whole.subarray(start, end), last: end >= whole.length }));
    }
  }

  /** A client that does not read its answers is not read from either. */
  private write(body: Uint8Array): Promise<void> {
    return new Promise((resolve) => {
      if (!this.socket.write(frame(body), () => resolve())) this.socket.pause();
    });
  }
}
