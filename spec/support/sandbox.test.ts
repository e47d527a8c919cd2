import { expect, test } from "vitest";
import { isAlive, Sandbox, sandbox } from "./sandbox.ts";

test("a sandbox has its own repos and nothing of the caller's environment", async () => {
  process.env.LEAKED = "yes";
  const repo = await sandbox().repo("big", { files: 60 });
  expect((await repo.jj("file", "list", "-r", "main")).split("\n")).toHaveLength(60);
  expect(await repo.must("env")).not.toContain("LEAKED");
});

test("a terminal answers a question", async () => {
  const terminal = sandbox().terminal("sh", "-c", 'printf "Go? [y/N] "; read a; echo "got $a"; exit 4');
  await terminal.answer();
  expect(await terminal.exited).toBe(4);
  expect(terminal.text()).toBe("Go? [y/N] y\ngot y");
});

test("disposal ends the tmux server and what runs in it", async () => {
  const box = new Sandbox();
  const pane = Number(await box.tmux("new-session", "-dPF", "#{pane_pid}", "trap '' HUP; sleep 500"));
  expect(isAlive(pane)).toBe(true);
  await box.dispose();
  expect(isAlive(pane)).toBe(false);
  expect(box.exists()).toBe(false);
});
