import type { Theme } from "../lib/view/theme.ts";
import { sleepMs } from "./clock.ts";
import { layout } from "./layout.ts";
import type { Canvas } from "./screen/canvas.ts";
import type { Input } from "./screen/input.ts";
import { Screen } from "./screen/screen.ts";
import { openTerminal, type Terminal } from "./screen/terminal.ts";
import { type Effect, type Event, initialState, type Setting, type State } from "./state.ts";
import { update } from "./update.ts";

export interface ProgramOptions {
  setting: Setting;
  theme: Theme;
  mouse: boolean;
  draw(state: State): Canvas;
}

/** The loop: an event makes the next state, which is drawn once the events at hand are through. */
export class Program {
  state: State;
  /** Aborts when the program is to end. */
  readonly signal: AbortSignal;
  readonly ended: Promise<void>;
  onEffect: (effect: Effect) => void = () => {};
  /** After each frame, drawn or not. */
  onFrame: () => void = () => {};
  /** The user has typed, clicked or resized, and so is looking. */
  onPresence: () => void = () => {};

  private readonly stop = new AbortController();
  private readonly terminal: Terminal;
  private readonly screen: Screen;
  private hidden = false;
  private suspended = false;
  private frame: NodeJS.Immediate | undefined;
  private alarm: NodeJS.Timeout | undefined;

  constructor(private readonly options: ProgramOptions) {
    this.signal = this.stop.signal;
    this.ended = new Promise((resolve) => this.signal.addEventListener("abort", () => resolve()));
    this.screen = new Screen(options.theme);
    this.terminal = openTerminal(options, {
      input: (input) => this.take(input),
      resize: () => {
        this.onPresence();
        this.redraw();
      },
      hangUp: () => this.end(),
    });
    this.state = initialState(options.setting, this.terminal.size(), Date.now());
  }

  /** Takes over the terminal, and draws the first frame at once. */
  start(first: Event): void {
    this.terminal.enter();
    this.send(first);
    this.paint();
  }

  /** Gives the terminal back. */
  end(): void {
    if (this.signal.aborted) return;
    clearTimeout(this.alarm);
    this.terminal.leave();
    this.stop.abort();
  }

  send(event: Event): void {
    if (this.signal.aborted) return;
    const { view } = this.state;
    const [state, effect] = update(this.state, event, Date.now());
    this.state = state;
    if (view !== state.view) view?.close?.();
    this.frame ??= setImmediate(() => this.paint());
    if (effect?.type === "redraw") this.redraw();
    else if (effect) this.onEffect(effect);
  }

  change(change: (state: State) => State = (state) => state): void {
    this.send({ type: "change", change });
  }

  setHidden(hidden: boolean): void {
    if (hidden === this.hidden) return;
    this.hidden = hidden;
    if (!hidden) this.change();
  }

  /** Lends the terminal to another program, such as an editor. */
  async suspend<Result>(run: () => Promise<Result>): Promise<Result> {
    this.suspended = true;
    this.terminal.leave();
    try {
      return await run();
    } finally {
      this.suspended = false;
      if (!this.signal.aborted) this.terminal.enter();
      this.redraw();
    }
  }

  private redraw(): void {
    this.screen.forget();
    this.change((state) => ({ ...state, size: this.terminal.size() }));
  }

  private take(input: Input): void {
    this.onPresence();
    const { view, dialog } = this.state;
    if (view && !dialog) {
      const { x, y } = layout(this.state).body;
      const taken = view.input("x" in input ? { ...input, x: input.x - x, y: input.y - y } : input);
      if (taken) return void this.change();
    }
    this.send(input);
  }

  private paint(): void {
    clearImmediate(this.frame);
    clearTimeout(this.alarm);
    this.frame = undefined;
    if (this.signal.aborted) return;
    if (!this.hidden && !this.suspended) {
      const bytes = this.screen.render(this.options.draw(this.state));
      if (bytes) this.terminal.write(bytes);
      this.alarm = setTimeout(() => this.change(), sleepMs(this.state));
    }
    this.onFrame();
  }
}
