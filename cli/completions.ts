import { CONFIG_KEYS, isConfigKey, SETTINGS } from "../lib/config/schema.ts";
import { knownWords } from "./arguments.ts";
import { beginsWith, type CommandEntry } from "./catalog.ts";

export const SHELLS = ["bash", "zsh", "fish"] as const;

/** Each asks `kk completion candidates`, and falls back to file names. */
export const SCRIPTS: Record<(typeof SHELLS)[number], string> = {
  bash: `_kk() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    COMPREPLY+=("$(printf %q "$word")")
  done < <(kk completion candidates -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _kk kk`,
  zsh: `#compdef kk
_kk() {
  local -a found
  found=(\${(f)"$(kk completion candidates -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _kk ]]; then _kk "$@"; else compdef _kk kk; fi`,
  fish: `function __kk_candidates
  set -l before (commandline -opc)
  set -l current (commandline -ct)
  kk completion candidates -- $before[2..-1] "$current" 2>/dev/null; or __fish_complete_path "$current"
end
complete -c kk -f -a '(__kk_candidates)'`,
};

/** What the daemon knows. It is asked only when needed. */
export interface Names {
  threads(options: { closed: boolean }): Promise<string[]>;
  plans(): Promise<string[]>;
}

/** An argument's or option value's name tells what it holds. */
async function valuesFor(
  name: string,
  entry: CommandEntry,
  earlier: string[],
  names: Names,
): Promise<readonly string[]> {
  const [command] = entry.words;
  const [key = ""] = earlier;
  if (name.includes("|")) return name.split("|");
  if (/^(threads?|parent)$/.test(name)) return names.threads({ closed: command === "reopen" });
  if (command === "approve") return names.plans();
  if (command === "config" && name === "key") return CONFIG_KEYS;
  return (command === "config" && isConfigKey(key) && SETTINGS[key].type.choices) || [];
}

async function allCandidates(entries: CommandEntry[], before: string[], current: string, names: Names) {
  const words = knownWords(entries, before);
  const family = entries.filter((it) => it.help && beginsWith(it.words, words));
  const entry = family.find((it) => it.words.length === words.length);
  const rest = before.slice(words.length);
  const subcommands = rest.length === 0 ? family.flatMap((it) => it.words[words.length] ?? []) : [];
  if (!entry) return subcommands;

  const flagNamed = (word: string | undefined) => entry.flags.find((flag) => flag.names.includes(word ?? ""));
  const open = flagNamed(rest.at(-1));
  if (open?.names.includes("--harness")) return SETTINGS["agent.default_harness"].type.choices ?? [];
  if (open?.value) return valuesFor(open.value, entry, [], names);
  if (current.startsWith("-"))
    return ["--help", ...entry.flags.flatMap((flag) => (flag.hidden ? [] : flag.names))];

  const given = rest.filter((word, at) => !word.startsWith("-") && !flagNamed(rest[at - 1])?.value);
  const argument = entry.args[given.length] ?? entry.args.find(({ many }) => many);
  return [...subcommands, ...(argument ? await valuesFor(argument.name, entry, given, names) : [])];
}

/** What the last of these words, as typed after `kk`, could become. */
export async function candidates(entries: CommandEntry[], typed: string[], names: Names): Promise<string[]> {
  const current = typed.at(-1) ?? "";
  const all = await allCandidates(entries, typed.slice(0, -1), current, names);
  return [...new Set(all)].filter((word) => word.startsWith(current));
}
