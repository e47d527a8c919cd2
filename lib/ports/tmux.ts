import type { Environment } from "./run.ts";

export type PaneRole = "agent" | "shell" | "sidebar";

export interface Pane {
  /** tmux's own id, such as `%7`. */
  id: string;
  /** The pane's own process. tmux continues it whenever it is stopped. Null once it has ended. */
  pid: number | null;
  /** Null for a pane that the user added. */
  role: PaneRole | null;
}

export interface Session {
  /** tmux's own id, such as `$3`. */
  id: string;
  name: string;
  threadId: string;
  serverPid: number;
  attached: boolean;
  panes: Pane[];
}

export interface TerminalSize {
  columns: number;
  rows: number;
}

export interface Layout {
  shell: { position: "below" | "right"; percent: number } | null;
  sidebar: { columns: number } | null;
}

/** What every pane of one thread has in common. */
export interface PaneHome {
  /** A private directory for the pipes between the daemon and the panes. */
  pipes: string;
  cwd: string;
}

export interface SessionRequest extends PaneHome {
  threadId: string;
  /** The first of these that no session has is used. */
  names: string[];
  size: TerminalSize;
  layout: Layout;
  /** Given to every pane, the user's own too. It passes through a command line, so it holds no secret. */
  env: Environment;
  /** What `prefix k` opens, if that key is free. */
  popup: string[];
}

export interface PaneProgram {
  argv: string[];
  cwd: string;
  /** The whole environment, but for what tmux says of the terminal. */
  env: Environment;
  stdinFile?: string | undefined;
  /** Shell text that runs when the program has ended, with its status in `$code`. */
  afterExit?: string | undefined;
  /** What the pane does then: close, stay with a parting line, or wait for another program. */
  next: "close" | "wait" | { stay: string };
}

/** One tmux server. A pane that kiki makes starts empty, and waits to be given its program. */
export interface Tmux {
  /** The sessions that belong to threads, whatever the user has renamed them to. */
  sessions(): Promise<Session[]>;
  session(threadId: string): Promise<Session | null>;
  create(request: SessionRequest): Promise<Session>;
  /** Adds the panes of `layout` that the session lacks, and the agent's; returns their roles. */
  restorePanes(session: Session, home: PaneHome, layout: Layout): Promise<PaneRole[]>;
  /** Ends what the pane runs, and has it wait for a program. */
  respawn(pane: Pane, home: PaneHome): Promise<void>;
  /** Hands a waiting pane its program. False if none was waiting within `waitMs`. */
  start(home: PaneHome, role: PaneRole, program: PaneProgram, waitMs?: number): Promise<boolean>;
  lastLines(pane: Pane, count: number): Promise<string[]>;
  /** The size of the client that shows this pane. */
  clientSize(paneId: string): Promise<TerminalSize | null>;
  rename(session: Session, names: string[]): Promise<string>;
  /** Moves the session's clients to `to`, else to where they were before, and shows them `message`. */
  evacuate(session: Session, to: Session | null, message: string): Promise<void>;
  /** With `after`, the session stops being the thread's at once, and ends soon after that process does. */
  kill(session: Session, after?: number): Promise<void>;
}
