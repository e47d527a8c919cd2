// The reference parts of the manual come from the code's own tables. `npm run docs` writes them again.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { type CommandEntry, commandName, flagText, paragraphs, synopsis } from "../../cli/catalog.ts";
import { CATEGORIES } from "../../cli/command.ts";
import { CONFIG_KEYS, type ConfigKey, SETTINGS } from "../../lib/config/schema.ts";
import { tomlValue } from "../../lib/config/toml.ts";
import { DOCUMENTED } from "../support/commands.ts";

const MARK = "<!-- From here on, `npm run docs` writes this page. -->\n";

const code = (text: string) => `\`${text}\``;
const prose = (text: string) =>
  text.replace(/`[^`]*`|[<*]/g, (found) => (found.length > 1 ? found : `\\${found}`));

function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [header, header.map(() => "---"), ...rows].map(line).join("\n");
}

async function expectPage(file: string, blocks: string[]) {
  const [written] = fs.readFileSync(file, "utf8").split(MARK);
  await expect(`${written}${MARK}\n${blocks.join("\n\n")}\n`).toMatchFileSnapshot(path.resolve(file));
}

function commandBlocks(entry: CommandEntry): string[] {
  const { description, details, examples } = entry.help!;
  const flags = entry.flags
    .filter(({ hidden }) => !hidden)
    .map((flag) => [code(flagText(flag)), prose(flag.description)]);
  return [
    `### ${code(synopsis(entry))}`,
    ...[description, ...paragraphs(details)].map(prose),
    ...(flags.length > 0 ? [table(["Option", "Meaning"], flags)] : []),
    ["```sh", ...examples.flatMap(([purpose, line]) => [`# ${purpose}`, line]), "```"].join("\n"),
  ];
}

function keyRow(key: ConfigKey): string[] {
  const { type, default: usual, help, applies } = SETTINGS[key];
  const values =
    type.choices?.map(code).join(", ") ?? type.expects.replace(/, such as.*| that is not empty/, "");
  return [code(key), usual === null ? "not set" : code(tomlValue(usual)), values, prose(help), applies];
}

test("docs/commands.md has every command and option", async () => {
  const sorted = DOCUMENTED.toSorted((a, b) => commandName(a).localeCompare(commandName(b), "en"));
  const blocks = CATEGORIES.flatMap((category) => [
    `## ${category}`,
    ...sorted.filter(({ help }) => help!.category === category).flatMap(commandBlocks),
  ]);
  await expectPage("docs/commands.md", blocks);
});

test("docs/configuration.md has every key", async () => {
  const sectionOf = (key: string) => key.split(".")[0];
  const blocks = [...new Set(CONFIG_KEYS.map(sectionOf))].flatMap((section) => [
    `## ${section}`,
    table(
      ["Key", "Default", "Values", "Meaning", "Takes effect"],
      CONFIG_KEYS.filter((key) => sectionOf(key) === section).map(keyRow),
    ),
  ]);
  await expectPage("docs/configuration.md", blocks);
});

const PAGES = [
  "README.md",
  ...fs.readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];

test.each(PAGES)("%s links to files that exist, and names commands and keys that exist", (page) => {
  const text = fs.readFileSync(page, "utf8");
  const links = [...text.matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, link]) =>
    path.join(path.dirname(page), link),
  );
  expect(links.filter((file) => !fs.existsSync(file))).toEqual([]);

  const commands = [...text.matchAll(/`kk ([a-z]+)\b/g)].map(([, word]) => word);
  expect(
    commands.filter((word) => word !== "help" && !DOCUMENTED.some(({ words }) => words[0] === word)),
  ).toEqual([]);
  const keys = [...text.matchAll(/`((?:ui|notifications|autorename|paths)\.[a-z_]+)\b/g)].map(
    ([, key]) => key,
  );
  expect(keys.filter((key) => !(key in SETTINGS))).toEqual([]);
});

test("the README lists every page", () => {
  const readme = fs.readFileSync("README.md", "utf8");
  expect(PAGES.slice(1).filter((page) => !readme.includes(`](${page})`))).toEqual([]);
});
