import { describe, expect, test } from "vitest";
import { boundArguments, knownWords } from "../../cli/arguments.ts";
import { COMMANDS, DOCUMENTED } from "../support/commands.ts";
import { KK, sandbox } from "../support/sandbox.ts";

test("every command has help with an example, and asking for it starts nothing", async () => {
  const box = sandbox();
  const overview = await box.kk("--help");
  for (const { words, help } of DOCUMENTED.filter(({ words }) => words.length > 0)) {
    expect(overview).toContain(`kk ${words.join(" ")} `);
    expect(await box.kk(...words, "--help")).toContain(help.examples[0][1]);
  }
  expect(await box.kk("help", "thread")).toContain("kk thread rename");
  expect(await box.kk("--version")).toMatch(/^kk \d+\.\d+\.\d+\+\w+$/);
  expect(box.exists(box.kikiHome)).toBe(false);
});

test("every example in the help is a command line that kk takes", async () => {
  const box = sandbox();
  box.program("kk", `{ printf '%s\\0' "$@"; echo; } >> ${box.file("calls")}`);
  for (const { words, help } of DOCUMENTED.filter(({ words }) => words.length > 0)) {
    for (const [, line] of help.examples) {
      box.write("calls", "");
      await box.run("bash", "-c", line.replace(/ < \S+/, ""));
      const calls = box
        .read("calls")
        .split("\n")
        .slice(0, -1)
        .map((call) => call.split("\0").slice(0, -1));
      expect(
        calls.map(([first]) => first),
        line,
      ).toContain(words[0]);
      for (const argv of calls) {
        const named = knownWords(COMMANDS, argv);
        const entry = COMMANDS.find((it) => it.words.join() === named.join());
        expect(boundArguments(entry, argv.slice(named.length)), line).toBeDefined();
      }
    }
  }
});

test.each([
  ["statsu", "unknown command: statsu", "did you mean `kk status`?"],
  ["list", "unknown command: list", "did you mean `kk ls`?"],
  ["rename", "unknown command: rename", "did you mean `kk thread rename`?"],
  ["daemon strat", "unknown command: daemon strat", "did you mean `kk daemon start`?"],
  ["daemon instal", "unknown command: daemon instal", "did you mean `kk daemon install`?"],
  ["config", "kk config needs one of: edit, get, set, show, unset", "run `kk config --help`"],
  ["ls --jsno", "unknown option: --jsno", "did you mean `--json`?"],
  ["ls --json=yes", "--json takes no value", "run `kk ls --help`"],
  ["ls auth", "unexpected argument: auth", "usage: kk ls; see `kk ls --help`"],
  ["wait", "missing <thread>", "usage: kk wait <thread>…; see `kk wait --help`"],
  ["wait a --timeout", "--timeout needs a value: <seconds>", "run `kk wait --help`"],
  ["wait a --timeout soon", '--timeout takes a number, not "soon"', "run `kk wait --help`"],
  ["wait a --for done", '--for takes one of idle, in-sync, not "done"', "run `kk wait --help`"],
  ["log -r @ --wide", "-r does not combine with --wide, --no-stack or --all", "run `kk log --help`"],
  ["status --stat", "--stat needs --diff", "run `kk status --help`"],
  ["\x1b[2J", "unknown command: \ufffd[2J", "run `kk --help`"],
])("kk %j is wrong usage", async (line, cause, hint) => {
  const box = sandbox();
  expect(await box.kkTry(...line.split(" "))).toEqual({
    code: 2,
    stdout: "",
    stderr: `error: ${cause}\nhint: ${hint}\n`,
  });
  expect(box.exists(box.kikiHome)).toBe(false);
});

test("an option's value may begin with a dash", () => {
  const entry = COMMANDS.find(({ words }) => words.join() === "new");
  expect(boundArguments(entry, ["--harness-arg", "--help", "-m- a list", "--", "-x"])).toEqual([
    "new",
    "--harness-arg=--help",
    "-m=- a list",
    "--",
    "-x",
  ]);
});

test("a reader that has gone is no error", async () => {
  const script = `(while ! test -e gone; do sleep 0.01; done; ${KK} --help; echo $? > code) | (exec <&-; touch gone)`;
  const box = sandbox();
  expect(await box.run("sh", "-c", script)).toMatchObject({ stderr: "" });
  expect(box.read("code")).toBe("0\n");
});

describe("completion", () => {
  const SHELLS = {
    bash: { args: ["--norc"], load: 'eval "$(kk completion bash)"' },
    zsh: { args: ["-f"], load: 'autoload compinit; compinit -u; eval "$(kk completion zsh)"' },
    fish: { args: ["--no-config"], load: "kk completion fish | source" },
  };

  test.each(Object.keys(SHELLS))("%s completes commands, flags and thread names", async (shell) => {
    const repo = await sandbox().repo("app", { init: true });
    await repo.newThread("login form");
    const terminal = repo.terminal(shell, ...SHELLS[shell].args);
    terminal.type(`${SHELLS[shell].load}; printf 'is%s\\n' ready\r`);
    await terminal.waitFor("isready");
    for (const [typed, shown] of [
      ["kk statu\t", "kk status"],
      ["--no-j\t", "kk status --no-jj"],
      ["log\t", "kk status --no-jj login\\ form"],
      ["\r", "app/login form"],
    ]) {
      terminal.type(typed);
      await terminal.waitFor(shown);
    }
  });

  test("keys and values come from the tables", async () => {
    const box = sandbox();
    const offered = (...words: string[]) => box.kk("completion", "candidates", "--", ...words);
    expect(await offered("config", "set", "--repo", "cascade.")).toBe(
      "cascade.boundary\ncascade.on_conflict",
    );
    expect(await offered("config", "set", "cascade.on_conflict", "")).toBe("agent\npause");
    expect(await offered("wait", "--for", "")).toBe("idle\nin-sync");
    expect(await offered("new", "--harness", "c")).toBe("claude-code\ncodex");
    expect(await offered("daemon", "st")).toBe("start\nstatus\nstop");
    expect(box.exists(box.kikiHome)).toBe(false);
  });
});
