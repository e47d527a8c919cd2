import type { Revision } from "../repo-view.ts";

export interface Follows {
  parentId: string;
  /** Only a live edge passes changes on. A merged one waits for its remote update, and is then dropped. */
  state: "live" | "dormant" | "merged";
  /** The parent's work tip that the thread last synced to. */
  base: Revision;
}

/** A request to put a thread's own commits on an exact commit, at its next boundary. It is cleared when done. */
export interface Move {
  /** With a live `followsAfter`, that parent's work tip at the time of the move is used instead. */
  onto: string;
  /** Changes that stay behind, with their ancestors. The trunk's commits always do. */
  leaving: string[];
  /** Opens the note, such as "Its parent, auth, was merged". */
  why: string;
  /** What the thread's edge becomes in the transaction that clears the move. */
  followsAfter: Follows | null;
}
