import { expect, test } from "vitest";
import { driven, inActivity, inStack } from "../support/overlay.ts";
import { sandbox, until } from "../support/sandbox.ts";

async function twoThreads(cols: number, rows: number) {
  const box = sandbox();
  box.config("[ui]\nsidebar_min_terminal_cols = 0\n");
  const repo = await box.repo("shop", { init: true });
  const base = await repo.newThread("base");
  const auth = await repo.newThread("auth", "--follows", "base", "--sidebar");
  const ui = driven(repo.kkTerminal("switch", "auth", { cols, rows }));
  await ui.shows(inStack("auth"), "⏎ switch · q · ?");
  const ask = (format: string) => box.tmux("list-clients", "-F", format);
  const inSidebar = async () => (await ask("#{pane_left}")) === "0";
  const focusSidebar = () => box.tmux("select-pane", "-t", `=${auth.summary.session}:.{top-left}`);
  return { box, repo, base, auth, ui, ask, inSidebar, focusSidebar };
}

test.each([
  [80, 24],
  [200, 50],
])("at %i x %i the sidebar moves and switches, and can change nothing", async (cols, rows) => {
  const { repo, base, ui, ask, inSidebar, focusSidebar } = await twoThreads(cols, rows);
  await focusSidebar();
  await ui.key("k", inStack("base"));
  await ui.key("j", inStack("auth"));
  await ui.key("up", inStack("base"));
  await ui.key("down", inStack("auth"));
  await ui.key("g", inStack("base"));
  await ui.key("G", inStack("auth"));
  await ui.key("tab", inActivity("auth"));
  await ui.key("tab", inStack("auth"));
  await ui.key("?", "back to the agent");
  await ui.keyRemoves("q", "back to the agent");

  // A key that opened anything would take the `k` after it.
  await ui.key("nNpxisrADdtTc/aR!k", inStack("base"));
  expect(ui.screen()).not.toContain("╭");
  expect(await repo.kkJson("approve", "--list")).toEqual([]);

  ui.press("q");
  await until(async () => !(await inSidebar()));
  ui.resize(cols + 20, rows + 4);
  await until(() => ui.screen().split("\n").at(-3)?.includes("⏎ switch"));
  await repo.kk("daemon", "stop");
  await ui.shows("reconnecting");
  await repo.newThread("later");
  await ui.shows("●─later");

  await focusSidebar();
  ui.press("enter");
  await until(async () => (await ask("#S")) === base.summary.session);
});

test("a sidebar that nobody looks at draws nothing, and catches up when someone does", async () => {
  const { box, repo, auth, ui, ask } = await twoThreads(120, 30);
  const pane = `=${auth.summary.session}:.{top-left}`;
  const drawn = () => box.tmux("capture-pane", "-p", "-t", pane);
  const client = await ask("#{client_name}");

  await box.tmux(
    "switch-client",
    "-c",
    client,
    "-t",
    (await repo.newThread("other", "--sidebar")).summary.session,
  );
  await ui.shows(inStack("other"));
  await repo.newThread("unseen");
  // The sidebar in view has had the same event.
  await ui.shows("●─unseen");
  expect(await drawn()).not.toContain("unseen");

  await box.tmux("switch-client", "-c", client, "-t", auth.summary.session);
  await until(async () => (await drawn()).includes("unseen"), { timeoutMs: 20_000 });
});

test("prefix k opens the overlay in a popup, and enter there switches", async () => {
  const { base, ui, ask } = await twoThreads(160, 40);
  await ui.key("\x02k", "kiki · NAVIGATE · shop/auth");
  await ui.key("k", "NAVIGATE · shop/base");
  await ui.keyRemoves("enter", "NAVIGATE");
  await until(async () => (await ask("#S")) === base.summary.session);
});
