import type { WaitingPlan } from "../lib/model/approval.ts";
import type { RepoSummary, ThreadSummary } from "../lib/model/summary.ts";
import type { Line } from "../lib/view/line.ts";
import type { CallOptions, Client } from "../wire/client.ts";
import type { Point, Size } from "./screen/canvas.ts";
import type { Input } from "./screen/input.ts";

export type Hint = [key: string, does: string];

/** A view with a state of its own that fills the overlay between its header and its key ribbon. */
export interface FullView {
  /** The header's mode, such as DELIVERIES. */
  mode: string;
  /** The keys that apply now, for the ribbon and for `?`. */
  hints(): Hint[];
  /** Lines past the size are cut. */
  draw(size: Size, now: number): { lines: Line[]; caret?: Point | undefined };
  /** False leaves the input to the overlay: `?` shows the keys, `q` and `esc` close the view. */
  input(input: Input): boolean;
  /** Its data may be out of date: a delivery changed, or the daemon came back. */
  refresh?(): void;
  close?(): void;
}

/** What the overlay does for such a view. */
export interface ViewHost {
  /** The repo of the cursor's thread, or else the one that the overlay was opened in. */
  repo: RepoSummary;
  /** The overlay's connection, which is a new one after the daemon restarts. */
  readonly client: Client;
  /** Calls a method under a card with this title, and shows its plan if it needs approval. Undefined if it was not done. */
  perform<Result>(
    title: string,
    call: (client: Client, options: CallOptions) => Promise<Result>,
  ): Promise<Result | undefined>;
  /** Shows a plan that waits, and carries it out if it is approved. */
  review(plan: WaitingPlan): Promise<void>;
  threads(): ThreadSummary[];
  /** After anything but an input, which always redraws. */
  redraw(): void;
  toast(text: string): void;
  /** Shows the error's cause and hint on a card. */
  fail(error: unknown): void;
  /** Switches to the thread and leaves the overlay. */
  switchTo(threadId: string): void;
  /** Gives the terminal to another program, such as an editor, until `run` ends. */
  suspend<T>(run: () => Promise<T>): Promise<T>;
}
