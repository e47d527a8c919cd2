import type { ErrorData } from "../../lib/model/errors.ts";

/** Bodies are msgpack, which the bus passes on unread. */
type Body = Uint8Array<ArrayBuffer>;

export type Reply = { kind: "reply"; id: number } & ({ body: Body } | { error: ErrorData });

export type FromActor =
  | { kind: "call"; id: number; to: string; method: string; body: Body }
  | Reply
  /** Sent to whoever listens to any of the topics. */
  | { kind: "event"; topics: string[]; body: Body }
  | { kind: "listen"; topic: string }
  | { kind: "log"; text: string }
  /** Granted only if no call is on its way: the actor has had `callsSeen` so far. */
  | { kind: "retire"; callsSeen: number };

export type ToActor =
  | { kind: "become"; address: string; home: string }
  | { kind: "call"; id: number; method: string; body: Body }
  | Reply
  | { kind: "event"; topic: string; body: Body };

/** The address of the main thread itself. */
export const DAEMON = "daemon";

/** The address of the actor that starts programs for the others. */
export const SPAWNER = "spawner";
