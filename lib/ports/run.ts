export type Environment = Record<string, string>;

export interface RunOptions {
  cwd?: string;
  /** The whole environment of the program. Default: this process's own. */
  env?: Environment;
  input?: string;
  /** After this long the program's whole process group is ended. Never set it on a jj that writes files. */
  timeoutMs?: number;
  /** Ends the program's process group, as a time limit would. */
  signal?: AbortSignal;
  /** Keep only this many bytes from the end of each stream. */
  tailBytes?: number;
  /** Of stdout. With latin1, each character is one byte. Default: utf8. */
  encoding?: "latin1";
}

export interface RunResult {
  /** 127 if the program could not be started, 128 + n if signal n ended it. */
  code: number;
  stdout: string;
  stderr: string;
  timedOut: boolean;
}

/** Runs a program, with no shell, to its end. A failure is a result, not a rejection. */
export type Run = (program: string, args: readonly string[], options?: RunOptions) => Promise<RunResult>;

export const NOT_STARTED = 127;
