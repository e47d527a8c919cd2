import { expect, test } from "vitest";
import { type NotifyOptions, notify } from "../../lib/adapters/notifier.ts";
import { run } from "../../lib/adapters/run.ts";
import { type Sandbox, sandbox, until } from "../support/sandbox.ts";

const show = (box: Sandbox, body: string, options: Partial<NotifyOptions>) =>
  notify(
    run,
    { title: "-auth", body },
    { provider: "auto", loudness: "loud", env: box.env, tmuxSockets: [], ...options },
  );

function recorded(box: Sandbox, program: string) {
  box.program(program, `printf '%s\\n' "$@" > ${box.root}/args`);
  return () => box.read(`${box.root}/args`).trimEnd().split("\n");
}

test("tmux shows the text as written, when the desktop cannot", async () => {
  const box = sandbox();
  box.program("notify-send", "exit 1");
  box.program("osascript", "exit 1");
  const client = box.terminal("tmux", "-u", "new-session");
  await until(() => box.tmux("list-clients"));
  const tmuxSockets = [await box.tmux("display-message", "-p", "#{socket_path}")];
  const body = "#{pid} #(touch ran) #[fg=red] #S 100%d größe;";
  expect(await show(box, body, { tmuxSockets, env: { ...box.env, DISPLAY: ":9" } })).toBe(true);
  await client.waitFor(`-auth: ${body}`);
  expect(box.exists("ran")).toBe(false);
});

test("notify-send gets no option, markup or escape from the text", async () => {
  const box = sandbox();
  const args = recorded(box, "notify-send");
  await show(box, "<b>a & b</b> \\n \x1b[2J", { provider: "notify-send", loudness: "soft" });
  expect(args().slice(1)).toEqual([
    "--urgency=low",
    "--",
    "-auth",
    "&lt;b&gt;a &amp; b&lt;/b&gt; \\\\n \ufffd[2J",
  ]);
});

test("osascript gets the text as arguments, never as script", async () => {
  const box = sandbox();
  const args = recorded(box, "osascript");
  await show(box, 'say "hi"', { provider: "osascript" });
  expect(args().slice(-4)).toEqual(["end run", "--", "-auth", 'say "hi"']);
});

test("a silent event and the provider `off` run nothing", async () => {
  const box = sandbox();
  recorded(box, "notify-send");
  expect(await show(box, "x", { provider: "notify-send", loudness: "silent" })).toBe(false);
  expect(await show(box, "x", { provider: "off", env: { ...box.env, DISPLAY: ":9" } })).toBe(false);
  expect(box.exists(`${box.root}/args`)).toBe(false);
});
