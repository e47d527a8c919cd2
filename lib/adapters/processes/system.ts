import type { ProcessInfo, Writer } from "../../ports/processes.ts";

export interface ProcessRow extends ProcessInfo {
  /** The foreground group of its terminal; not positive without one. */
  terminalGroup: number;
}

/** What differs between operating systems. Processes that have ended are never listed. */
export interface System {
  /** Those in `skippable` may be left out, here and in `marked`. */
  list(skippable?: ReadonlySet<number>): Promise<ProcessRow[]>;
  one(pid: number): Promise<ProcessRow | null>;
  /** The processes that hold `variable` (`NAME=value`) and work under `directory`. */
  marked(variable: string, directory: string, skippable?: ReadonlySet<number>): Promise<number[]>;
  writers(directory: string): Promise<Writer[]>;
}

export const isUnder = (path: string, directory: string): boolean => `${path}/`.startsWith(`${directory}/`);
