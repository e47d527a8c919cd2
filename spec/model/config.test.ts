import fc from "fast-check";
import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { committedCode, loadConfig } from "../../lib/config/load.ts";
import { CONFIG_KEYS, configFrom, SETTINGS, valueAt, variableFor } from "../../lib/config/schema.ts";
import { editToml } from "../../lib/config/toml.ts";
import { sandbox } from "../support/sandbox.ts";

function place() {
  const box = sandbox();
  const repo = { id: "r", root: box.file("app") };
  return {
    box,
    committed: (toml) => box.write("app/.kiki.toml", toml),
    user: (toml) => box.write(`${box.kikiHome}/config.toml`, toml),
    repo: (toml) => box.write(`${box.kikiHome}/repos/r/config.toml`, toml),
    load: (env = {}) => loadConfig({ home: box.kikiHome, repo, env }),
  };
}

describe("loading", () => {
  test("each layer overrides the one before", () => {
    const { committed, user, repo, load } = place();
    const parallel = (env = {}) => [load(env).config.deliver.parallel, load(env).sources["deliver.parallel"]];
    expect(parallel()).toEqual([4, "default"]);
    committed("deliver.parallel = 5");
    expect(parallel()).toEqual([5, "committed"]);
    user("[deliver]\nparallel = 6");
    expect(parallel()).toEqual([6, "user"]);
    repo("deliver = { parallel = 7 }");
    expect(parallel()).toEqual([7, "repo"]);
    expect(parallel({ KIKI_DELIVER_PARALLEL: "8" })).toEqual([8, "environment"]);
  });

  test("every default fits its own type, and every key has a variable of its own", () => {
    for (const key of CONFIG_KEYS) {
      const value = valueAt(
        configFrom((each) => SETTINGS[each].default),
        key,
      );
      if (value !== null) expect(SETTINGS[key].type.read(value), key).toEqual(value);
    }
    expect(new Set(CONFIG_KEYS.map(variableFor)).size).toBe(CONFIG_KEYS.length);
  });

  test("a BOM, CRLF and other letter case in a value change nothing", () => {
    const { user, load } = place();
    user('\ufeff# mine\r\n\r\n[cascade]\r\non_conflict = "Pause"\r\n');
    expect(load()).toMatchObject({ config: { cascade: { on_conflict: "pause" } }, errors: [], warnings: [] });
  });

  test("a script of several lines is the same with CRLF", () => {
    const { committed, load } = place();
    committed('[workspace]\r\nsetup = """\r\nnpm ci\r\nmake\r\n"""\r\n');
    expect(load().config.workspace.setup).toBe("npm ci\nmake\n");
  });

  test.each([
    [
      '[ui]\n\nsidebar_width = "wide"',
      ':3: ui.sidebar_width must be a whole number from 16 to 200, not "wide"',
    ],
    [
      '[workspace]\nsetup = """\ncopy = 1\n"""\ncopy = [\n  "../secrets",\n]',
      ":5: workspace.copy must be a list of patterns inside",
    ],
    ["\n[cascade]\non_conflict = pause", /:3: not valid TOML .* at: on_conflict = pause$/],
    [Buffer.from("\ufeff[ui]", "utf16le"), /config\.toml: .*utf-8/],
    ["#".repeat(200_000), "larger than 128 KiB"],
  ])("a bad file is named with its cause (%#)", (toml, message) => {
    const { user, load } = place();
    const file = user(toml);
    expect(load().errors).toMatchObject([{ file }]);
    expect(load().errors[0].message).toMatch(message);
  });

  test.each([
    ["[cascade]\non_conflcit = 1", "cascade.on_conflict"],
    ["[UI]\nTheme = 1", "ui.theme"],
    ["\non_conflict = 1", "cascade.on_conflict"],
  ])("an unknown key warns, and suggests the nearest (%#)", (toml, meant) => {
    const { user, load } = place();
    user(toml);
    expect(load().errors).toEqual([]);
    expect(load().warnings).toMatchObject([
      { line: 2, message: expect.stringContaining(`did you mean ${meant}?`) },
    ]);
  });

  test("a file that breaks keeps its last good values", () => {
    const { user, load } = place();
    user('cascade.on_conflict = "pause"');
    load();
    user("cascade.on_conflict = ");
    expect(load()).toMatchObject({ config: { cascade: { on_conflict: "pause" } }, errors: [{ line: 1 }] });
    user("");
    expect(load().config.cascade.on_conflict).toBe("agent");
  });

  test("a committed file cannot set the look, and its commands are singled out", () => {
    const { committed, user, load } = place();
    committed('ui.theme = "soft-light"\nworkspace.setup = "make"\nagent.args.codex = ["-x"]');
    user('agent.args.codex = ["-y"]');
    expect(load().config.ui.theme).toBe("soft-dark");
    expect(load().warnings).toMatchObject([{ key: "ui.theme" }]);
    expect(committedCode(load())).toEqual([{ key: "workspace.setup", value: "make" }]);
  });

  test("the workspaces' folder comes out absolute", () => {
    const { box, load } = place();
    const root = (typed) =>
      load({ HOME: box.home, KIKI_PATHS_WORKSPACES_ROOT: typed }).config.paths.workspaces_root;
    expect([root("~/w"), root("../w"), root("/w")]).toEqual([box.file("w"), box.file("w"), "/w"]);
  });
});

describe("editing", () => {
  const THEME = ["ui", "theme"];

  test.each([
    ["", '[ui]\ntheme = "x"\n'],
    ['# top\n[ui] # looks\n  theme   = "a#=b"  # why\n', '# top\n[ui] # looks\n  theme   = "x"  # why\n'],
    [
      "[ui]\r\nshell_pane = true\r\n\r\n# next\r\n[repo]",
      '[ui]\r\nshell_pane = true\r\ntheme = "x"\r\n\r\n# next\r\n[repo]\r\n',
    ],
    ["ui.shell_pane = true\n[repo]\n", 'ui.shell_pane = true\nui.theme = "x"\n[repo]\n'],
    ["ui = { shell_pane = true } # inline\n", 'ui = { shell_pane = true, theme = "x" } # inline\n'],
    ["[w]\ns = '''\n[ui]\ntheme = 1\n'''\n", "[w]\ns = '''\n[ui]\ntheme = 1\n'''\n\n[ui]\ntheme = \"x\"\n"],
  ])("setting a key leaves the rest as it was (%#)", (before, after) => {
    expect(editToml(before, THEME, "x")).toBe(after);
  });

  test("removing a key keeps its comment", () => {
    expect(editToml('[ui]\ntheme = [\n "a",\n] # why\nb = 1\n', THEME, undefined)).toBe(
      "[ui]\n# why\nb = 1\n",
    );
  });

  test("any run of edits reads back as written", () => {
    const value = fc.oneof(
      fc.string({ unit: "binary" }),
      fc.array(fc.string()),
      fc.nat(),
      fc.constant(undefined),
    );
    const edits = fc.array(fc.tuple(fc.constantFrom(...CONFIG_KEYS.slice(0, 9)), value), { maxLength: 12 });
    const start = fc.constantFrom(
      "",
      "[agent.args]\n",
      "agent.args.codex = []\n",
      "agent = {}\n",
      "[agent]\nargs.codex = []\n",
    );
    const property = fc.property(start, edits, (first, changes) => {
      const toml = changes.reduce(
        (text, [key, next]) => editToml(text, key.split("."), next),
        `# kept\n${first}`,
      );
      for (const [key, last] of new Map(changes)) expect(valueAt(parse(toml), key)).toEqual(last);
      expect(toml).toMatch(/^# kept\n/);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
