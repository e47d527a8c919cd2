import { Command, Option, type Usage } from "clipanion";
import { KikiError } from "../lib/model/errors.ts";
import { print, printJson, type Text } from "./output.ts";

export { Option };

/** A command's one result. With `--json` its `json` is printed, else its `text`. */
export interface Outcome {
  json?: unknown;
  text?: Text;
  /** Shorten lines that are wider than the terminal. */
  fit?: boolean;
  /** Default 0. Failures are thrown as KikiError; this is for a result that also needs a person. */
  exit?: number;
}

export const CATEGORIES = ["Start", "Threads", "Cascade", "Ship", "Upkeep"] as const;

export interface Help extends Usage {
  category: (typeof CATEGORIES)[number];
  /** One short sentence. */
  description: string;
  /** Paragraphs, with a blank line between them. */
  details?: string;
  /** What it does, then the command line. */
  examples: [[string, string], ...[string, string][]];
}

/** A command without help is hidden. */
export const help = (usage: Help): Help => usage;

export const jsonFlag = () => Option.Boolean("--json", false, { description: "Print JSON." });

/** An option's help starts with the name of its value. */
export const textOption = (flags: string, value: string, description: string) =>
  Option.String(flags, { description: `<${value}> ${description}` });

export const listOption = (flags: string, value: string, description: string) =>
  Option.Array(flags, [], { description: `<${value}> ${description}` });

export const flag = (flags: string, description: string) => Option.Boolean(flags, false, { description });

/** True for `--x`, false for `--no-x`, and undefined for neither. */
export const toggle = (flags: string, description: string) => Option.Boolean(flags, { description });

export abstract class KikiCommand extends Command {
  /** A command that has JSON to give declares `override json = jsonFlag()`. */
  json = false;

  // biome-ignore lint/suspicious/noConfusingVoidType: a command that has printed as it went returns nothing
  protected abstract run(): Promise<Outcome | void>;

  protected usageError(message: string): KikiError {
    return new KikiError("usage", message, `run \`${["kk", ...this.path].join(" ")} --help\``);
  }

  /** Reads an option's value as a number that is not negative. */
  protected number(name: string, typed: string | undefined, { whole = true } = {}): number | undefined {
    if (typed === undefined) return undefined;
    if ((whole ? /^\d+$/ : /^(\d+\.?\d*|\.\d+)$/).test(typed)) return Number(typed);
    throw this.usageError(`${name} takes a ${whole ? "whole " : ""}number, not "${typed}"`);
  }

  protected choice<const T extends string>(name: string, typed: string | undefined, choices: readonly T[]) {
    const found = choices.find((choice) => choice === typed);
    if (typed === undefined || found) return found;
    throw this.usageError(`${name} takes one of ${choices.join(", ")}, not "${typed}"`);
  }

  async execute(): Promise<number> {
    const { json, text, fit = false, exit = 0 } = (await this.run()) ?? {};
    if (this.json && json !== undefined) printJson(json);
    else if (text) print(text, { fit });
    return exit;
  }
}
