import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { launchdAgent, systemdUnit } from "../../lib/model/service-unit.ts";
import { DIST, isAlive, sandbox } from "../support/sandbox.ts";

describe("kk config", () => {
  test("set, get and unset keep the file's comments, and name each value's layer", async () => {
    const box = sandbox();
    const repo = await box.repo("app", { init: true });
    const dotfile = box.write("dotfiles/kiki.toml", '# mine\n[ui]\ntheme = "soft-light" # by day\n');
    fs.symlinkSync(dotfile, `${box.kikiHome}/config.toml`);
    const theme = (options = {}) => repo.kkJson("config", "get", "ui.theme", options);

    await repo.kk("config", "set", "ui.theme", "high-contrast");
    expect(box.read(dotfile)).toBe('# mine\n[ui]\ntheme = "high-contrast" # by day\n');
    expect(await repo.kk("config", "get", "ui.theme")).toBe(
      'ui.theme = "high-contrast"  # user: ~/.config/kiki/config.toml',
    );
    await repo.kk("config", "set", "--repo", "ui.theme", "soft-dark");
    expect(await theme()).toMatchObject({ value: "soft-dark", layer: "repo" });
    expect(await theme({ env: { KIKI_UI_THEME: "soft-light" } })).toMatchObject({
      value: "soft-light",
      origin: "KIKI_UI_THEME",
    });
    expect((await repo.kkTry("config", "set", "ui.theme", "soft-light")).stderr).toContain(
      "another value is in force",
    );
    await repo.kk("config", "unset", "--repo", "ui.theme");
    expect(await theme()).toMatchObject({ value: "soft-light", layer: "user" });

    await repo.kk("config", "set", "--committed", "workspace.copy", '[".env"]');
    expect(repo.read(".kiki.toml")).toBe('[workspace]\ncopy = [".env"]\n');
    expect(await repo.kk("config", "show")).toContain(
      'workspace.copy = [".env"]  # committed: ~/code/app/.kiki.toml',
    );
  });

  test("a bad key, a bad value or a broken file changes nothing", async () => {
    const box = sandbox();
    const error = (code: number, cause: string) => ({ code, stderr: expect.stringContaining(cause) });
    expect(await box.kkTry("config", "set", "ui.them", "x")).toMatchObject(
      error(2, "did you mean ui.theme?"),
    );
    expect(await box.kkTry("config", "set", "deliver.parallel", "0")).toMatchObject(
      error(2, "from 1 to 256, not 0"),
    );
    expect(await box.kkTry("config", "set", "--repo", "repo.trunk", "x")).toMatchObject(error(1, "kk init"));
    box.config("[ui]\ntheme = dark\n");
    expect(await box.kkTry("config", "set", "repo.trunk", "x")).toMatchObject(
      error(1, "config.toml:2: not valid TOML"),
    );
    expect(box.read(`${box.kikiHome}/config.toml`)).toBe("[ui]\ntheme = dark\n");
  });

  test("edit opens the editor, then checks the result", async () => {
    const box = sandbox();
    box.program("my editor", 'echo "deliver.attempts = $1" > "$2"');
    const edit = (value: string) => box.kkTry("config", "edit", { env: { EDITOR: `'my editor' ${value}` } });
    expect(await edit("true")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(":1: deliver.attempts must be"),
    });
    expect((await edit("7")).code).toBe(0);
    expect((await box.kkJson("config", "get", "deliver.attempts")).value).toBe(7);
  });
});

describe("kk daemon", () => {
  test("status starts nothing; start, restart and stop do as they say, and leave threads running", async () => {
    const box = sandbox();
    expect(await box.kkJson("daemon", "status")).toMatchObject({ running: false, pid: null });
    expect(await box.kk("daemon", "stop")).toBe("not running");
    expect(box.exists(box.kikiHome)).toBe(false);

    const { pid } = await box.kkJson("daemon", "start");
    expect(await box.kkJson("daemon", "status")).toMatchObject({ running: true, pid: box.daemonPid() });
    await (await box.repo("app", { init: true })).newThread("a");
    const panes = () => box.tmux("list-panes", "-aF", "#{pane_pid} #{pane_dead}");
    const before = await panes();

    const next = await box.kkJson("daemon", "restart");
    expect([isAlive(pid), isAlive(next.pid)]).toEqual([false, true]);
    expect(await box.kk("daemon", "logs")).toContain(`${next.pid}`);
    expect(await box.kk("daemon", "stop")).toBe(`stopped pid ${next.pid}`);
    expect(isAlive(next.pid)).toBe(false);
    expect(await panes()).toBe(before);
  });

  test("install writes a unit with no secret in it, and uninstall removes it", async () => {
    const box = sandbox();
    for (const manager of ["systemctl", "launchctl"])
      box.program(manager, `echo "$@" >> ${box.file("calls")}`);
    const file = (await box.kk("daemon", "install", { env: { API_KEY: "secret" } })).replace("wrote ", "");
    expect(file.startsWith(box.home)).toBe(true);
    expect(box.read(file)).toContain(`${DIST}/kkd.cjs`);
    expect(box.read(file)).toContain(box.kikiHome);
    expect(box.read(file)).not.toContain("secret");
    expect(box.read("calls")).toMatch(/enable --now kiki\.service|bootstrap/);

    for (const manager of ["systemctl", "launchctl"]) box.program(manager, "echo no bus >&2; exit 1");
    expect(await box.kkTry("daemon", "uninstall")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("(no bus); to finish, run"),
    });
    expect(box.exists(file)).toBe(false);
  });

  test("odd paths stay one word in a unit", () => {
    const service = { command: ['/a b/100%/$x/"node"', "/k&<d"], env: { PATH: "/a b:$HOME/50%" } };
    expect(systemdUnit("/c").text(service)).toContain(
      'ExecStart="/a b/100%%/$$x/\\"node\\"" "/k&<d"\nEnvironment="PATH=/a b:$HOME/50%%"\n',
    );
    expect(launchdAgent("/h", 501).text(service)).toContain("<string>/k&#38;&#60;d</string>");
  });
});

describe("kk doctor", () => {
  const finding = (report, name: string) => report.checks.find((check) => check.name === name);

  test("passes on a sound machine, and names the fix for each fault", async () => {
    const box = sandbox();
    const fresh = await box.kkJson("doctor");
    expect(fresh.ok).toBe(true);
    expect(finding(fresh, "claude-code")).toMatchObject({
      level: "warning",
      fix: expect.stringContaining("npm install"),
    });
    expect(box.exists(box.kikiHome)).toBe(false);
    const withoutGit = await box.kkTry("doctor", { env: { PATH: box.pathWithout("git") } });
    expect(withoutGit).toMatchObject({ code: 1, stdout: expect.stringMatching(/✗ git +git was not found/) });

    const repo = await box.repo("app", { init: true });
    await repo.newThread("a");
    expect(await repo.kk("doctor")).toMatch(/✓ app\/a +Active/);
    await box.kk("daemon", "stop");
    await box.killTmux();
    repo.write(".kiki.toml", "deliver.parallel = -1");
    box.program("git", "echo git version 2.39.5");
    const { code, stdout } = await repo.kkTry("doctor", "--json", { env: { PATH: box.pathWithout("gh") } });
    const report = JSON.parse(stdout);
    expect(code).toBe(1);
    expect(finding(report, "git")).toMatchObject({ level: "warning", fix: expect.stringContaining("2.41") });
    expect(finding(report, "gh")).toMatchObject({ level: "warning" });
    expect(finding(report, "config")).toMatchObject({
      level: "problem",
      text: expect.stringContaining(".kiki.toml:1"),
    });
    await expect
      .poll(async () => finding(JSON.parse((await repo.kkTry("doctor", "--json")).stdout), "app/a"), {
        timeout: 60_000,
      })
      .toMatchObject({ level: "problem", fix: expect.stringMatching(/kk (repair|switch)/) });
  });
});

describe("the audit trail", () => {
  test("is read after an approval, or freely from inside the thread, and can be filtered", async () => {
    const box = sandbox();
    const repo = await box.repo("app", { init: true });
    const thread = await repo.newThread("a");
    await thread.kk("sync");
    const methods = async (...flags: string[]) =>
      (await thread.kkJson("thread", "audit", ...flags)).map((row) => row.method);
    expect(await methods("--method", "thread.sync", "--since", "1h")).toEqual(["thread.sync"]);
    expect(await methods("--since", "2999-01-01")).toEqual([]);
    expect(await methods("--outcome", "refused")).toEqual([]);

    expect((await repo.kkTry("thread", "audit", "a")).code).toBe(3);
    const piped = await repo.kkTry("audit", "log", "--json", { stdin: "y\n" });
    expect(piped.code).toBe(3);
    const { id } = JSON.parse(piped.stdout).approval;
    expect(await repo.kk("approve", "--list")).toContain(`${id}  Read the audit trail of app?`);
    expect((await repo.kkApprove("approve", id)).text).toMatch(/ a +user +thread\.sync +ok/);

    const { text } = await repo.kkApprove("audit", "log", "--user");
    expect(text).toContain("repo.init");
    expect(text).not.toContain("thread.sync");
    expect((await repo.kkApprove("audit", "log", "--all-repos")).text).toMatch(
      /repo\.init[\s\S]*thread\.sync/,
    );
  });
});
