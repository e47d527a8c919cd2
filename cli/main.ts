import { Cli } from "clipanion";
import { EXIT_CODES, errorData, KikiError } from "../lib/model/errors.ts";
import { firstLine } from "../lib/model/text.ts";
import { boundArguments, knownWords, unknownCommand } from "./arguments.ts";
import { beginsWith, type CommandEntry, catalog, commandName } from "./catalog.ts";
import { commandHelp, groupHelp, overview } from "./help.ts";
import { endProgress, print, showError } from "./output.ts";

function instantiate(entry: CommandEntry, argv: string[], entries: CommandEntry[]) {
  try {
    return Cli.from(entry.type, { binaryName: "kk" }).process(argv, { entries } as object);
  } catch (error) {
    throw new KikiError("usage", firstLine(errorData(error).message), `run \`${commandName(entry)} --help\``);
  }
}

async function dispatch(entries: CommandEntry[], typed: string[]): Promise<number> {
  if (typed[0] === "--version" || typed[0] === "-V") {
    print(`kk ${KIKI_BUILD}`);
    return 0;
  }
  const argv = typed[0] === "help" ? [...typed.slice(1), "--help"] : typed;
  const words = knownWords(entries, argv);
  const rest = argv.slice(words.length);
  const family = entries.filter((it) => beginsWith(it.words, words));
  const entry =
    argv.length > 0 && words.length === 0 ? undefined : family.find((it) => it.words.length === words.length);

  if (entry) {
    const bound = boundArguments(entry, rest);
    if (bound) return instantiate(entry, bound, entries).validateAndExecute();
    print(
      commandHelp(
        entry,
        family.filter((it) => it !== entry),
      ),
    );
  } else if (rest[0] === "--help" || rest[0] === "-h") {
    print(words.length > 0 ? groupHelp(words, family) : overview(entries));
  } else {
    throw unknownCommand(entries, words, rest[0]);
  }
  return 0;
}

function fail(error: unknown): number {
  const data = errorData(error);
  showError(data);
  if (process.env.KIKI_DEBUG) console.error(error);
  return EXIT_CODES[data.kind];
}

/**
 * Runs one command line against the commands that these modules export, and ends the process. Help and
 * suggestions need every command, so they are left to `withAll` where there is one.
 */
export async function main(modules: object[], argv: string[], withAll?: () => Promise<void>): Promise<void> {
  const entries = catalog(modules);
  const isHere = entries.some(({ words }) => beginsWith(argv, words));
  if (withAll && (!isHere || argv.includes("--help") || argv.includes("-h"))) return withAll();
  // A reader that has seen enough (`kk ls | head -1`) is not a failure.
  process.stdout.on("error", (error: NodeJS.ErrnoException) =>
    process.exit(error.code === "EPIPE" ? 0 : fail(error)),
  );
  process.on("uncaughtException", (error) => process.exit(fail(error)));
  const code = await dispatch(entries, argv).catch(fail);
  endProgress();
  if (process.stdout.writableLength === 0) process.exit(code);
  process.stdout.write("", (error) => error || process.exit(code));
}
