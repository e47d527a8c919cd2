export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  /** The leader of its session, where the system tells. */
  session: number | null;
  /** The program's file name. */
  command: string;
  stopped: boolean;
}

export interface Writer {
  pid: number;
  command: string;
  path: string;
}

/** The processes of one tmux session. */
export interface Family {
  /** The panes' own processes. */
  roots: number[];
  /** Finds those that have lost their parents: they hold this `NAME=value`, and work under this directory. */
  orphans?: { variable: string; directory: string };
  /** A `kk` that is waiting for the answer. It is left alone, with its pipeline and its ancestors. */
  caller?: number | undefined;
}

export interface Processes {
  /** Everything under the roots, parents first; never the roots, the caller or this daemon. */
  members(family: Family): Promise<ProcessInfo[]>;
  /** Stops every member. A jj or git may hold a lock, so it is waited for; if it lingers, this throws. */
  freeze(family: Family): Promise<void>;
  thaw(family: Family): Promise<void>;
  /** Asks every member to end, and kills those that do not. */
  end(family: Family): Promise<void>;
  /** Waits for a process that is on its way out. */
  ended(pid: number): Promise<void>;
  /** The processes that have a file under `directory` open for writing. */
  writers(directory: string): Promise<Writer[]>;
  /** Whether the process belongs to its terminal's foreground group. */
  inForeground(pid: number): Promise<boolean>;
  /** Its parent, then that one's, and so on. */
  ancestors(pid: number): Promise<number[]>;
}
