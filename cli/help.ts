import { bold, gap, type Line, span, table, wrap } from "../lib/view/line.ts";
import { type CommandEntry, commandName, flagText, paragraphs, synopsis } from "./catalog.ts";
import { CATEGORIES } from "./command.ts";

const INDENT = 2;
const columns = () => Math.min(process.stdout.columns || 100, 100);

function section(title: string, body: Line[]): Line[] {
  return body.length === 0 ? [] : [[], [bold(title)], ...body.map((line) => [gap(INDENT), ...line])];
}

/** Terms on the left, and their wrapped meanings on the right. */
function definitions(
  rows: [string, string][],
  termWidth = Math.max(...rows.map(([term]) => term.length)),
): Line[] {
  const room = Math.max(30, columns() - INDENT - termWidth - 2);
  return table(
    rows.flatMap(([term, meaning]) =>
      wrap(meaning, room).map((line, at) => [[span((at ? "" : term).padEnd(termWidth), "info")], line]),
    ),
  );
}

const summaryRows = (entries: CommandEntry[]) =>
  entries.flatMap((entry): [string, string][] =>
    entry.help ? [[commandName(entry), entry.help.description]] : [],
  );

export function overview(entries: CommandEntry[]): Line[] {
  const sorted = entries.toSorted((a, b) => Math.min(a.words.length, 2) - Math.min(b.words.length, 2));
  const termWidth = Math.max(...summaryRows(entries).map(([term]) => term.length));
  return [
    [bold("kiki"), span(": stacked threads for coding agents")],
    ...CATEGORIES.flatMap((category) =>
      section(
        category,
        definitions(summaryRows(sorted.filter((it) => it.help?.category === category)), termWidth),
      ),
    ),
    [],
    [span("`kk <command> --help` has its options and an example.", "dim")],
  ];
}

export function groupHelp(words: string[], members: CommandEntry[]): Line[] {
  const example = members[0]?.help?.examples[0];
  return [
    [bold("Usage: "), span(`${commandName({ words })} <command>`)],
    ...section("Commands", definitions(summaryRows(members))),
    ...section("Example", example ? exampleLines(example) : []),
  ];
}

function exampleLines([purpose, line]: [string, string]): Line[] {
  return [[span(`# ${purpose}`, "dim")], [span(line.replaceAll("$0", "kk"))]];
}

export function commandHelp(entry: CommandEntry, subcommands: CommandEntry[]): Line[] {
  const flags = entry.flags.filter(({ hidden }) => !hidden);
  const { description = "", details, examples = [] } = entry.help ?? {};
  return [
    ...wrap(description, columns()),
    [],
    [bold("Usage: "), span(synopsis(entry) + (flags.length > 0 ? " [options]" : ""))],
    ...paragraphs(details).flatMap((paragraph) => [[], ...wrap(paragraph, columns())]),
    ...section("Options", definitions(flags.map((flag) => [flagText(flag), flag.description]))),
    ...section("Commands", definitions(summaryRows(subcommands))),
    ...section(examples.length > 1 ? "Examples" : "Example", examples.flatMap(exampleLines)),
  ];
}
