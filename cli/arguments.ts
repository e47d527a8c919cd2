import { KikiError } from "../lib/model/errors.ts";
import { nearest } from "../lib/model/nearest.ts";
import { beginsWith, type CommandEntry, commandName, synopsis } from "./catalog.ts";

const usage = (words: string[], message: string, hint = `run \`${commandName({ words })} --help\``) =>
  new KikiError("usage", message, hint);

/** What people who know other tools type. */
const HABITS: Record<string, string> = { list: "ls", create: "new", attach: "switch", diff: "status --diff" };

/** The longest run of leading words that names a command or a group of them. */
export function knownWords(entries: CommandEntry[], argv: string[]): string[] {
  let count = 0;
  while (count < argv.length && entries.some(({ words }) => beginsWith(words, argv.slice(0, count + 1))))
    count++;
  return argv.slice(0, count);
}

export function unknownCommand(
  entries: CommandEntry[],
  group: string[],
  typed: string | undefined,
): KikiError {
  const members = entries.filter(({ words, help }) => help && beginsWith(words, group));
  const next = [...new Set(members.flatMap(({ words }) => words[group.length] ?? []))];
  if (typed === undefined)
    return usage(group, `${commandName({ words: group })} needs one of: ${next.join(", ")}`);
  const meant =
    members
      .find(({ words }) => words.at(-1) === typed)
      ?.words.slice(group.length)
      .join(" ") ??
    (group.length === 0 && Object.hasOwn(HABITS, typed) ? HABITS[typed] : nearest(typed, next));
  const hint = meant && `did you mean \`${commandName({ words: [...group, meant] })}\`?`;
  return usage(group, `unknown command: ${[...group, typed].join(" ")}`, hint);
}

/**
 * Checks a command's arguments, and binds each value to its option, so that a value may begin with a
 * dash (`--harness-arg --model`). Gives undefined when help is asked for.
 */
export function boundArguments(entry: CommandEntry, typed: string[]): string[] | undefined {
  const options: string[] = [];
  const positionals: string[] = [];
  const rest = [...typed];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--help" || word === "-h") return undefined;
    if (word === "--") positionals.push(...rest.splice(0));
    else if (/^-./s.test(word)) options.push(boundOption(entry, word, rest));
    else positionals.push(word);
  }
  const hint = `usage: ${synopsis(entry)}; see \`${commandName(entry)} --help\``;
  const missing = entry.args.filter(({ required }) => required)[positionals.length];
  if (missing) throw usage(entry.words, `missing <${missing.name}>`, hint);
  const extra = entry.args.some(({ many }) => many) ? undefined : positionals[entry.args.length];
  if (extra !== undefined) throw usage(entry.words, `unexpected argument: ${extra}`, hint);
  return [...entry.words, ...options, "--", ...positionals];
}

function boundOption({ flags, words }: CommandEntry, word: string, rest: string[]): string {
  const [, name = word, attached] = /^(--[^=]*)=(.*)$/s.exec(word) ?? /^(-[^-])=?(.+)$/s.exec(word) ?? [];
  const flag =
    flags.find(({ names }) => names.includes(name)) ??
    flags.find(({ names, value }) => !value && names.includes(name.replace(/^--no-/, "--")));
  if (!flag) {
    const meant = nearest(
      name.length > 2 ? name : word,
      flags.flatMap(({ names }) => names.filter((it) => it.length > 2)),
    );
    throw usage(words, `unknown option: ${name}`, meant && `did you mean \`${meant}\`?`);
  }
  if (!flag.value) {
    if (attached !== undefined) throw usage(words, `${name} takes no value`);
    return name;
  }
  const value = attached ?? rest.shift();
  if (value === undefined) throw usage(words, `${name} needs a value: <${flag.value}>`);
  return `${name}=${value}`;
}
