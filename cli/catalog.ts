import { Command, type CommandClass } from "clipanion";
import type { Help } from "./command.ts";

export interface FlagEntry {
  names: string[];
  /** The name of its value, if it takes one. */
  value: string | undefined;
  description: string;
  hidden: boolean;
}

export interface ArgumentEntry {
  name: string;
  required: boolean;
  many: boolean;
}

/** A command as data: help, completion and the manual's reference are all made from this. */
export interface CommandEntry {
  type: CommandClass;
  words: string[];
  help: Help | undefined;
  flags: FlagEntry[];
  args: ArgumentEntry[];
}

type Declared = { names: string[]; name: string; arity?: number; description?: string; hidden?: boolean };

function describe(type: CommandClass): CommandEntry {
  const entry: CommandEntry = {
    type,
    words: type.paths?.[0] ?? [],
    help: type.usage as Help | undefined,
    flags: [],
    args: [],
  };
  for (const [key, field] of Object.entries(new type())) {
    if (!field?.[Command.isOption]) continue;
    const addRest = ({ name, required }: Declared & { required?: number }) =>
      entry.args.push({ name, required: Boolean(required), many: true });
    const recorder = {
      addOption({ names, arity, description = "", hidden = false }: Declared) {
        const [, value = key, text = ""] = /^(?:<(.+?)> )?(.*)$/s.exec(description) ?? [];
        entry.flags.push({ names, value: arity ? value : undefined, description: text, hidden });
      },
      addPositional: ({ name, required = true }: Declared & { required?: boolean }) =>
        entry.args.push({ name, required, many: false }),
      addRest,
      addProxy: addRest,
    };
    field.definition(recorder, key);
  }
  return entry;
}

const isCommand = (value: unknown): value is CommandClass => typeof value === "function" && "paths" in value;

/** The commands that these modules export. */
export function catalog(modules: object[]): CommandEntry[] {
  return modules.flatMap(Object.values).filter(isCommand).map(describe);
}

export const beginsWith = (words: string[], prefix: string[]) =>
  prefix.every((word, at) => words[at] === word);

export const commandName = ({ words }: Pick<CommandEntry, "words">) => ["kk", ...words].join(" ");

function argumentsText({ args }: CommandEntry): string[] {
  return args.map(({ name, required, many }) => `${required ? `<${name}>` : `[${name}]`}${many ? "…" : ""}`);
}

export const synopsis = (entry: CommandEntry) => [commandName(entry), ...argumentsText(entry)].join(" ");

export function flagText({ names, value }: FlagEntry): string {
  return names.toSorted((a, b) => a.length - b.length).join(", ") + (value ? ` <${value}>` : "");
}

/** Undoes the line breaks and indents of the source. */
export const paragraphs = (details = "") =>
  details.split(/\n\s*\n/).flatMap((paragraph) => paragraph.trim().replace(/\s+/g, " ") || []);
